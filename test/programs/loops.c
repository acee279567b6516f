/* Programs with and without a main loop. Usage: loops CASE, on 2 ranks. Work is sleep. */
#include <mpi.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { STEPS = 60 };
static int rank;
static double x, y;

static void sum(void) { MPI_Allreduce(&x, &y, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); }

static __attribute__((noipa)) void solve(int iterations) {
  for (int i = 0; i < iterations; i++) {
    MPI_Sendrecv(&x, 1, MPI_DOUBLE, 1 - rank, 0, &y, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    sum();
  }
}

/* Rank 0 reads for 1 s, and broadcasts more often than the loop iterates. */
static void steps(void) {
  for (int line = 0; line < 200; line++) {
    if (rank == 0) usleep(5000);
    MPI_Bcast(&x, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  }
  for (int step = 0; step < STEPS; step++) {
    usleep(15000);
    solve(10 + step % 7); /* more calls in all than a buffer holds */
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (strcmp(argv[1], "none") == 0) {
    usleep(100000);
    sum();
  } else {
    steps();
  }
  if (strcmp(argv[1], "killed") == 0) {
    usleep(300000); /* the other rank has left the last barrier too */
    raise(SIGKILL);
  }
  MPI_Finalize();
}
