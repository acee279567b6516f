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
  double entered = own_now();
  MPI_Barrier(MPI_COMM_WORLD);
  own_add(own_now() - entered, "serial mpi");
  begin("with MPI", 2);
#pragma omp parallel num_threads(2) /* with MPI */
  {
    work(rank ? 8 : 4);
    if (me() == thread) {
      spends(IN_MPI);
      MPI_Barrier(MPI_COMM_WORLD);
      spends(IMPLICIT);
    }
  }
  end();
}

static __attribute__((noinline)) void uneven(const char *account) {
  begin(account, 2);
#pragma omp parallel num_threads(2) /* uneven */
  work(me() ? 0 : 4);
  end();
}

static void early(void) {
  uneven("before MPI_Init");
  uneven("before MPI_Init");
  start();
  MPI_Pcontrol(1, "solve");
  uneven("uneven");
  double left = own_now();
  MPI_Pcontrol(-1, "solve");
  own_add(own_now() - left, "leaving solve");
  work(4);
  own_add(own_now() - left, "before even");
  begin("even", 2);
#pragma omp parallel num_threads(2) /* even */
  work(2);
  end();
}

/* The account runs from MPI_Init to MPI_Finalize, at both of which the second thread waits in a barrier. */
static void around(void) {
  int worker;
#pragma omp parallel num_threads(2) /* around */
  {
    if (me() == 1) worker = own_thread();
    work(2);
#pragma omp barrier
#pragma omp master
    {
      start();
      begin("around", 2);
      spends(EXPLICIT);
      outer_team.members[1].thread = worker;
      change(&outer_team.members[1], EXPLICIT);
    }
#pragma omp barrier
    work(me() ? 4 : 8);
#pragma omp barrier
#pragma omp master
    {
      end();
      MPI_Finalize();
    }
#pragma omp barrier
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
