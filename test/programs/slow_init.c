/* As a library, a tool that keeps rank 1 in MPI_Init for good. As a program, one whose rank 0 then aborts. */
#include <mpi.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef LIBRARY
int MPI_Init(int *argc, char ***argv) {
  int rank, result = PMPI_Init(argc, argv);
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 1) mkdir("inside", 0700);
  while (rank == 1) pause();
  return result;
}
#else
int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  while (rmdir("inside") != 0) usleep(1000);
  MPI_Abort(MPI_COMM_WORLD, 3);
}
#endif
