/* Threads beside OpenMP's, and processes that end oddly. Usage: omp_threads CASE. */
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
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
  while (own_clock(CLOCK_THREAD_CPUTIME_ID) < 0.3) continue;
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

/* The first thread waits for the second's work without the runtime, which is useful time. */
static void exits(void) {
  sem_t worked;
  sem_init(&worked, 0, 0);
  begin("exits", 2);
#pragma omp parallel num_threads(2) /* exits */
  {
    spends(USEFUL);
    work(1);
    if (omp_get_thread_num() == 0) {
      sem_wait(&worked);
      work(3);
      end();
      exit(0);
    }
    spends(EXPLICIT);
    sem_post(&worked);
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
