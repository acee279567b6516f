#!/bin/sh
# Usage: deps.sh TOOLS-FOLDER USE...
# Installs what packages.txt lists for those uses and is missing. Without root it prints the line to run.
set -eu
tools=$1
shift
listed() {
  awk -v uses=" $uses " -v source="$1" 'index(uses, " " $1 " ") && $2 == source { $1 = $2 = ""; print }' "$(dirname "$0")/packages.txt"
}
uses=$*

# For the example, any MPI will do.
if [ "$uses" = demo ] && command -v cc >/dev/null && command -v mpirun >/dev/null && [ -n "$(sh "$(dirname "$0")/find-mpi.sh")" ]; then
  exit 0
fi

if command -v apt-get >/dev/null; then
  missing=
  for package in $(listed apt); do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing="$missing $package"
  done
  if [ -n "$missing" ] && [ "$(id -u)" != 0 ]; then
    printf 'Some packages are missing. Run:\n  sudo apt-get update && sudo apt-get install --no-install-recommends%s\n' "$missing" >&2
    exit 1
  elif [ -n "$missing" ]; then
    apt-get update -qq
    # shellcheck disable=SC2086 # a list of words
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing
  fi
else
  # shellcheck disable=SC2046 # a list of words
  echo "This is not Debian, so nothing is installed. Debian's names for what is needed:" $(listed apt) >&2
fi

listed conda | while read -r name packages; do
  [ -s "$tools/$name/conda-meta/history" ] && continue
  if command -v micromamba >/dev/null; then
    # shellcheck disable=SC2086 # a list of words
    micromamba create -q -y -p "$tools/$name" -c conda-forge $packages </dev/null
  else
    echo "micromamba is not on PATH, so conda-forge's $packages is not installed, and what needs it is skipped" >&2
  fi
done
