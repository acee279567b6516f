/* Each rank exchanges 1 MiB with the rank that is as far from the other end. */
#include <mpi.h>

int main(int argc, char **argv) {
  static char data[1 << 20];
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int peer = size - 1 - rank;
  MPI_Sendrecv_replace(data, sizeof data, MPI_BYTE, peer, 0, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Finalize();
  return 0;
}
