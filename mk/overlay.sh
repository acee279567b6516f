#!/bin/sh
# Usage: overlay.sh FOLDER LINK
# Makes the absolute path LINK a link to Go's toolchain, and writes FOLDER/overlay.json, for go build -overlay with
# GOROOT=LINK: three changes that make Go's runtime a quiet guest.
set -eu
folder=$(realpath "$1")
runtime=$2/src/runtime

if ! "${GO:-go}" list -m >/dev/null; then
  echo "$0: goipm needs Go $(sed -n 's/^go //p' go.mod) or later. Go 1.21 and later fetch it under GOTOOLCHAIN=auto;" \
    "otherwise install it from https://go.dev/dl, and put it on PATH or name it with make GO=/path/to/go" >&2
  exit 1
fi
ln -sfn "$("${GO:-go}" env GOROOT)" "$2"

# patch FILE CHANGED-LINES SED-SCRIPT
patch() {
  sed -E "$3" "$runtime/$1" >"$folder/$1.in"
  if [ "$(diff "$runtime/$1" "$folder/$1.in" | grep -c '^>')" != "$2" ]; then
    echo "$0: $runtime/$1 is not as expected; goipm is tested with the Go release that go.mod names" >&2
    exit 1
  fi
}

# Go's threads would take signals that the application blocks in order to wait for them.
patch sigtab_linux_generic.go 3 '/"(SIGCHLD|SIGPROF|signal 34)/s/ \+ _SigUnblock//'
# The monitor thread would wake on the rank's core every 20 microseconds.
patch proc.go 1 '/^func sysmon\(\)/,/^}/s/^\t\tusleep\(delay\)$/\t\tusleep(delay + 100000)/'

cat >"$folder/overlay.json" <<END
{"Replace": {
  "$runtime/sigtab_linux_generic.go": "$folder/sigtab_linux_generic.go.in",
  "$runtime/proc.go": "$folder/proc.go.in",
  "$runtime/netpoll_epoll.go": "$(realpath cshim/gate/core/nopoll.go.in)"
}}
END
