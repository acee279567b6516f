#!/bin/sh
# Usage, from go:generate: godefs.sh INPUT.go OUTPUT.go
# Writes the Go twins of the C declarations that INPUT.go names.
set -eu
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
go tool cgo -godefs -objdir "$scratch" "$1" >"$scratch/twins"
# The second line is the command, with this machine's paths.
sed 2d "$scratch/twins" | gofmt >"$2"
