#include "job.h"

void presence_announce(void) {}

MPI_Comm presence_join(MPI_Comm everyone) {
  MPI_Comm ours;
  return mpi.Comm_dup(everyone, &ours) == MPI_SUCCESS ? ours : MPI_COMM_NULL;
}
