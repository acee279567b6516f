// The calls of bindings.F90, from C++.
#include <mpi.h>

#include <stdexcept>
#include <vector>

namespace solver {
[[gnu::noinline]] void reduce(std::vector<double> &x) {
  if (MPI_Allreduce(MPI_IN_PLACE, x.data(), x.size(), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD)) throw std::bad_alloc();
}
}  // namespace solver

int main(int argc, char **argv) {
  std::vector<double> x(4, 1), y(8);
  MPI_Request requests[2];
  int rank;
  MPI_Init(&argc, &argv);
  for (int i = 0; i < 10; i++) {
    solver::reduce(x);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Irecv(y.data(), 8, MPI_DOUBLE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(x.data(), 3, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Finalize();
}
