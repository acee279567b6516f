#!/bin/sh
# Usage: layers.sh OBJECT...
# Fails if the objects of libgoipm.so call each other in a circle, or if one of cshim/base calls out of that folder.
# The files of cshim/io count as one, and so do those of cshim/openmp.
set -eu
uses=$(nm -A "$@" | awk '
  { split($1, place, ":"); file = place[1]; if (file ~ /\/(io|openmp)\/[^\/]*$/) sub(/[^\/]*$/, "", file) }
  $NF !~ /^goipm_/ { next }
  $(NF - 1) ~ /^[Uw]$/ { used[file " " $NF] = 1; next }
  $(NF - 1) ~ /^[A-Z]$/ { home[$NF] = file }
  END { for (use in used) { split(use, part, " "); if (part[2] in home) print part[1], home[part[2]] } }' | sort -u)
if echo "$uses" | grep '^[^ ]*/base/' | grep -v ' .*/base/' >&2; then
  echo "$0: cshim/base may call nothing outside itself" >&2
  exit 1
fi
echo "$uses" | tsort >/dev/null
