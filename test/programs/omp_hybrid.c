/* OpenMP with MPI. Usage: omp_hybrid CASE, on 2 ranks. */
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>

#include "omp_work.h"

static int rank;

static int me(void) { return omp_get_thread_num(); }

static void start(void) {
  int provided;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
}

/* One thread of rank 0 waits 4 units in MPI for rank 1, while the other has nothing to do. */
static void communicate(int thread) {
  start();
  MPI_Barrier(MPI_COMM_WORLD);
#pragma omp parallel num_threads(2) /* with MPI */
  {
    work(rank ? 8 : 4);
    if (me() == thread) MPI_Barrier(MPI_COMM_WORLD);
  }
}

static __attribute__((noinline)) void uneven(void) {
#pragma omp parallel num_threads(2) /* uneven */
  work(me() ? 0 : 4);
}

static void early(void) {
  uneven();
  uneven();
  start();
  MPI_Pcontrol(1, "solve");
  uneven();
  MPI_Pcontrol(-1, "solve");
  work(4);
#pragma omp parallel num_threads(2) /* even */
  work(2);
}

static void around(void) {
#pragma omp parallel num_threads(2) /* around */
  {
    work(2);
#pragma omp master
    start();
#pragma omp barrier
    work(me() ? 4 : 8);
#pragma omp barrier
#pragma omp master
    MPI_Finalize();
  }
}

int main(int argc, char **argv) {
  if (argc < 2) return 2;
  if (strcmp(argv[1], "around") == 0) return around(), 0;
  if (strcmp(argv[1], "main_calls") == 0) communicate(0);
  if (strcmp(argv[1], "worker_calls") == 0) communicate(1);
  if (strcmp(argv[1], "early") == 0) early();
  if (strcmp(argv[1], "no_threads") == 0) start(), work(4);
  MPI_Finalize();
}
