/* Rank 1 runs a routine that rank 0 does not, and both then meet in a wrapper of MPI_Allreduce.
   Work is CPU time, so that it gives as many samples on a busy machine. It notes the time that passed in each routine.
 */
#define _GNU_SOURCE
#include <mpi.h>

#include "own.h"

static volatile double sink;

/* A macro, so that the time is the routine's own. */
#define BURN(seconds)                                                                                          \
  for (double end = own_clock(CLOCK_THREAD_CPUTIME_ID) + (seconds); own_clock(CLOCK_THREAD_CPUTIME_ID) < end;) \
    for (int i = 0; i < 100000; i++) sink += i

__attribute__((noipa)) static void advance(void) { BURN(0.01); }

__attribute__((noipa)) static void refine(void) { BURN(0.06); }

__attribute__((noipa)) static void extra_routine(void) {
  double start = own_now();
  refine();
  own_add(own_now() - start, "refine");
}

__attribute__((noipa)) static double global_sum(double x) {
  MPI_Allreduce(MPI_IN_PLACE, &x, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return x;
}

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double start = own_now(), queued = own_queued(own_thread());
  for (int step = 0; step < 10; step++) {
    advance();
    if (rank == 1) extra_routine();
    global_sum(1);
  }
  own_add(own_now() - start, "runtime");
  own_add(own_queued(own_thread()) - queued, "queued");
  MPI_Finalize();
  return 0;
}
