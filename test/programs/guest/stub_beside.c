/* A plug-in with the real MPI, for a process that also has stand-ins. */
#include <mpi.h>

void start(void) { MPI_Init(0, 0); }

void finish(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}
