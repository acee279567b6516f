/* A plug-in with serial stand-ins for MPI, as MUMPS has, which answer with ANSWER. Without that it only needs them. */
#include <stdio.h>

int MPI_Barrier(int comm), mpi_barrier_(void);

#ifdef ANSWER
int MPI_Barrier(int comm) { return ANSWER + comm; }
int mpi_barrier_(void) { return ANSWER; }
#endif

void use(void) { printf("host: %d %d\n", MPI_Barrier(1), mpi_barrier_()); }
