/* Nanoseconds per MPI call at the end of paths of several depths, best of several rounds. */
#include <mpi.h>
#include <stdio.h>
#include <time.h>

enum { ROUNDS = 100, STEPS = 8192 };
#define FRAME static __attribute__((noinline, noipa))

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1e9 + t.tv_nsec;
}

FRAME void descend(int frames) {
  static char data[8];
  if (frames > 1) descend(frames - 1);
  if (frames == 1) MPI_Send(data, 8, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
  __asm__ volatile(""); /* no tail call */
}

#define FOUR_TIMES(code) code code code code

/* measure and main are two of the frames. */
FRAME void measure(const char *name, int depth, int callers) {
  double best = 1e30;
  for (int round = 0; round < ROUNDS; round++) {
    double start = now();
    for (int i = 0; i < STEPS; i += callers) {
      if (callers == 1) descend(depth - 2);
      if (callers == 16) {
        FOUR_TIMES(FOUR_TIMES(descend(depth - 2);))
      }
    }
    double ns = (now() - start) / STEPS;
    if (ns < best) best = ns;
  }
  printf("percall %s %.1f\n", name, best);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  measure("depth4", 4, 1);
  measure("depth8", 8, 1);
  measure("depth24", 24, 1);
  measure("depth8_16callers", 8, 16);
  MPI_Finalize();
}
