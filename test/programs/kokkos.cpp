// A program that is marked for Kokkos's tools, and knows nothing of goipm.
#include <mpi.h>

#include <Kokkos_Core.hpp>
#include <cstdio>

static void call() { MPI_Send(nullptr, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD); }

// Kokkos 3.4 does not announce its fences to a tool, but calls this through the symbol table.
static int fences;
void Kokkos::fence() { fences++; }

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  long sum = 0;
  fences = 0;
  for (int step = 0; step < 3; step++) {
    Kokkos::Profiling::pushRegion("step");
    call();
    Kokkos::parallel_for("fill", 2, [](int) { call(); });
    Kokkos::parallel_reduce(
        "sum", 4, [](int i, long &part) { part += i, call(); }, sum);
    Kokkos::parallel_scan("scan", 8, [](int, long &, bool) {});
    uint64_t kernel;
    Kokkos::Profiling::beginParallelFor("elsewhere", uint32_t(Kokkos::Tools::Experimental::DeviceType::Cuda) << 24,
                                        &kernel);
    Kokkos::Profiling::endParallelFor(kernel);
    Kokkos::Profiling::popRegion();
  }
  std::printf("sum %ld, fences %d\n", sum, fences);
  Kokkos::finalize();
  MPI_Finalize();
}
