/* The objects that MPI makes for itself outside any call that we record: MPICH's mpi_f08 makes a datatype for each
   array section, and MPI_File_get_view copies two. */
#ifndef GOIPM_BINDINGS_H
#define GOIPM_BINDINGS_H

#include "call.h"

#pragma GCC visibility push(hidden)

/* Whether a call comes from one of MPI's libraries, and is not what the program has asked its binding for. */
bool is_mpis_own(unsigned id, bool large, uintptr_t site);

GOIPM_ALWAYS_INLINE bool made_by_mpi(unsigned id, bool large) {
  return is_mpis_own(id, large, (uintptr_t)__builtin_return_address(0));
}

#pragma GCC visibility pop

#endif
