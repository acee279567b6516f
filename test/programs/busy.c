/* Keeps each rank on its CPU for 0.7 s. With an argument, the ranks then kill themselves. */
#include <mpi.h>
#include <signal.h>

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  for (double start = MPI_Wtime(); MPI_Wtime() - start < 0.7;) continue;
  MPI_Barrier(MPI_COMM_WORLD);
  if (argc > 1) raise(SIGKILL);
  return MPI_Finalize();
}
