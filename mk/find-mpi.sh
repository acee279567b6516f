#!/bin/sh
# Usage: find-mpi.sh [COMPILER]...
# Prints ABI=COMPILER=FOLDER for the first MPI compiler of each ABI, where FOLDER holds its mpi.h.
# The given compilers are tried before those on PATH.
for compiler in "$@" mpicc mpicc.openmpi mpicc.mpich mpiicx mpiicc cc; do
  command -v "$compiler" >/dev/null || continue
  text=$(printf '#include <mpi.h>\n#if defined(MPI_ABI_VERSION)\n#elif defined(OPEN_MPI)\ngoipm_abi openmpi\n#elif defined(MPICH)\ngoipm_abi mpich\n#endif\n' |
    "$compiler" -E -x c - 2>/dev/null) || continue
  abi=$(echo "$text" | sed -n 's/^goipm_abi //p')
  folder=$(echo "$text" | sed -n 's|^# *[0-9]* "\(.*\)/mpi\.h".*|\1|p' | head -n 1)
  [ -n "$abi" ] && echo "$abi=$compiler=$folder"
done | awk -F= '!seen[$1]++'
