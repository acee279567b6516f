/* Between the loader, which exports MPI's names, and the shim for an ABI, which has their wrappers. */
#ifndef GOIPM_MPI_H
#define GOIPM_MPI_H

/* An entry point is a function's number times GOIPM_FORMS, plus the form of its name. */
#define GOIPM_FORMS 8
#define GOIPM_FORM_MPI 0     /* MPI_Send */
#define GOIPM_FORM_PMPI 1    /* PMPI_Send */
#define GOIPM_FORM_FORTRAN 2 /* and up: mpi_send_, mpi_send, mpi_send__, MPI_SEND, mpi_send_f08_, mpi_send_f08ts_ */

#ifndef __ASSEMBLER__
#include "goipm.h"
#include "goipm_calls_gen.h"

/* As goipm_local.binding_site, this sends a thread's next call the slow way without naming a caller. */
enum { GOIPM_NO_BINDING = 1 };

/* Whether a call has been left from its midst, as by a signal handler's jump. An error handler's is no such case. */
GOIPM_API bool goipm_call_was_broken_off(void);

struct goipm_mpi_library {
  void *(*function)(const char *name); /* of the MPI library itself; NULL if it has none such */
  void *(*variable)(const char *name); /* as the application sees it, which may be a copy in the executable */
  void *real[GOIPM_CALLS];             /* the PMPI_ functions */
  void *tool[GOIPM_CALLS];             /* another tool's MPI_ functions */
  const char *version;
};

/* A shim exports this. It returns its wrappers by number, or NULL after saying why it cannot serve. */
typedef void *const *goipm_mpi_shim_function(const struct goipm_mpi_library *library);
GOIPM_API goipm_mpi_shim_function goipm_mpi_shim;
#endif

#endif
