/* Threads beside OpenMP's, and processes that end oddly. Usage: omp_threads CASE. */
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "omp_work.h"

#ifdef WITH_MPI
#include <mpi.h>
#endif

static void *region(void *unused) {
#pragma omp parallel num_threads(2) /* even */
  work(2);
  return unused;
}

static void *rest(void *unused) {
  work(2);
  return unused;
}

static void *compute(void *unused) {
  struct timespec used = {0};
  while (used.tv_nsec < 300000000) clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return unused;
}

static void in_thread(void *(*routine)(void *)) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, routine, NULL) || pthread_join(thread, NULL)) exit(1);
}

static void killed(void) {
#pragma omp parallel num_threads(2) /* killed */
  {
    work(1);
    if (omp_get_thread_num() == 0) raise(SIGKILL);
#pragma omp barrier
  }
}

static void exits(void) {
#pragma omp parallel num_threads(2) /* exits */
  {
    work(omp_get_thread_num() ? 1 : 4);
    if (omp_get_thread_num() == 0) exit(0);
#pragma omp barrier
  }
}

static void forks(void) {
  int status = 1;
  if (fork() == 0) {
    int sum = 0;
#pragma omp parallel num_threads(1) reduction(+ : sum)
#pragma omp critical
    sum++;
    exit(sum != 1);
  }
  if (wait(&status) < 0 || status) exit(1);
}

int main(int argc, char **argv) {
#ifdef WITH_MPI
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
#endif
  for (int i = 1; i < argc; i++) {
    if (strcmp(argv[i], "region") == 0) region(NULL);
    if (strcmp(argv[i], "thread_region") == 0) in_thread(region);
    if (strcmp(argv[i], "thread_rests") == 0) in_thread(rest);
    if (strcmp(argv[i], "thread_computes") == 0) in_thread(compute);
    if (strcmp(argv[i], "team_computes") == 0) {
#pragma omp parallel num_threads(2)
      compute(NULL);
    }
    if (strcmp(argv[i], "killed") == 0) killed();
    if (strcmp(argv[i], "exits") == 0) exits();
    if (strcmp(argv[i], "forks") == 0) forks();
  }
#ifdef WITH_MPI
  MPI_Finalize();
#endif
}
