#!/bin/sh
# Usage: find-mpi.sh [COMPILER|FOLDER]...
# Prints ABI=SOURCE=FOLDER for the first MPI of each ABI, where FOLDER holds its mpi.h. A source is an MPI compiler, or
# a folder with the mpi.h of an MPI that has none. The given ones are tried before the compilers on PATH.

# Open MPI 6 defines MPI_ABI_VERSION as -1 in the header of its own ABI.
probe='#include <mpi.h>
#if MPI_ABI_VERSION > 0
goipm_abi standard
#elif defined(OPEN_MPI)
goipm_abi openmpi
#elif defined(MPICH)
goipm_abi mpich
#endif'

preprocess() {
  if [ -d "$1" ]; then
    [ -f "$1/mpi.h" ] && ${CC:-cc} -I"$1" -E -x c -
  else
    "$1" -E -x c -
  fi
}

examine() {
  for source; do
    text=$(echo "$probe" | preprocess "$source" 2>/dev/null) || continue
    abi=$(echo "$text" | sed -n 's/^goipm_abi //p')
    folder=$(echo "$text" | sed -n 's|^# *[0-9]* "\(.*\)/mpi\.h".*|\1|p' | head -n 1)
    [ -n "$abi" ] && echo "$abi=$source=$folder"
  done
}

given=$(examine "$@")
if [ $# -gt 0 ] && [ -z "$given" ]; then
  echo "MPICC=$* leads to no mpi.h of Open MPI's, MPICH's or the standard ABI: name an MPI compiler, or the folder of its mpi.h" >&2
fi
# The standard ABI's shim needs no header.
{ echo "$given" && examine mpicc mpicc.openmpi mpicc.mpich mpiicx mpiicc cc; } | awk -F= 'NF && $1 != "standard" && !seen[$1]++'
