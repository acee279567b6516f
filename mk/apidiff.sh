#!/bin/sh
# Usage: apidiff.sh FOLDER
# Fails if a released Go package outside internal/ has lost its import path or an exported name, or has changed one so
# that a program written against it no longer builds. FOLDER keeps the tool and the release's API for the next time.
set -eu
release=bce18fc
version=v0.0.0-20261211212107-2c960c75c82f
go=${GO:-go}
mkdir -p "$1"
folder=$(realpath "$1")
tool=$folder/$version/apidiff
released=$folder/$version/$release-$("$go" env GOVERSION).api
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# apidiff runs the go command that is on PATH.
PATH=$("$go" env GOROOT)/bin:$PATH

[ -x "$tool" ] || GOBIN=$folder/$version go install "golang.org/x/exp/cmd/apidiff@$version"

# quietly COMMAND...: apidiff names every internal package that it passes over.
quietly() {
  "$@" 2>"$work/errors" || { cat "$work/errors" >&2; exit 1; }
}

if [ ! -f "$released" ]; then
  if ! git archive -o "$work/release.tar" "$release"; then
    echo "$0: this needs the released commit $release; in a shallow clone, run git fetch --unshallow" >&2
    exit 1
  fi
  mkdir "$work/release"
  tar -xf "$work/release.tar" -C "$work/release"
  (cd "$work/release" && quietly "$tool" -m -w "$work/api" goipm)
  mv "$work/api" "$released"
fi

quietly "$tool" -m -incompatible "$released" goipm >"$work/changes"
# A constant such as a format's number is meant to change its value. Nothing can import a command.
if grep -v -e ': value changed from ' -e '^- \./cmd/' -e '^- package goipm/cmd/' "$work/changes" >&2; then
  echo "$0: these break programs written against the release $release. Keep the old names, and add new ones beside them." >&2
  exit 1
fi
