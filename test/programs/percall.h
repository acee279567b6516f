/* Prints "percall NAME NANOSECONDS" on rank 0: the best of many rounds, each long enough to hold its share of the
 * drains. */
#include <mpi.h>
#include <stdio.h>
#include <time.h>

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1e9 + t.tv_nsec;
}

/* A step counts as so many calls or messages. */
static void measure(const char *name, void (*step)(unsigned), unsigned steps, int units) {
  enum { ROUNDS = 40 };
  double best = 1e30;
  for (int round = 0; round < ROUNDS; round++) {
    double start = now();
    for (unsigned i = 0; i < steps; i++) step(round * steps + i);
    double ns = (now() - start) / steps / units;
    if (ns < best) best = ns;
  }
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) printf("percall %s %.1f\n", name, best);
}
