/* What a profiler costs beyond the plain call. Usage: costs CASE. Rank 0 prints lines "cost NAME VALUE". */
#define _GNU_SOURCE
#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum { ROUNDS = 120, STEPS = 25000 };
static char buffer[1 << 17];
static int rank;

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1e9 + t.tv_nsec;
}

static void show(const char *name, double value) {
  if (rank == 0) printf("cost %s %f\n", name, value);
}

/* A barrier for two threads. It spins, since a wake-up would be a twentieth of a round. */
static void meet(void) {
  static unsigned arrivals;
  unsigned all = (__atomic_fetch_add(&arrivals, 1, __ATOMIC_SEQ_CST) | 1) + 1;
  while (__atomic_load_n(&arrivals, __ATOMIC_SEQ_CST) < all) continue;
}

/* Nanoseconds for each call, with sizes in no order that a table could foresee. Two threads' round lasts until both
   are done, or one in which the other was not running would be the best. */
static double best_round(unsigned sizes, MPI_Comm comm, bool together) {
  double best = 1e30;
  unsigned long long random = 1;
  for (int round = 0; round < ROUNDS; round++) {
    if (together) meet();
    double start = now();
    for (int i = 0; i < STEPS; i++) {
      random = random * 6364136223846793005ULL + 1442695040888963407ULL;
      MPI_Bcast(buffer, (random >> 32) * sizes >> 32, MPI_BYTE, 0, comm);
    }
    if (together) meet();
    double took = (now() - start) / STEPS;
    if (took < best) best = took;
  }
  return best;
}

static void signatures(void) {
  show("few", best_round(10, MPI_COMM_SELF, false));
  show("many", best_round(100000, MPI_COMM_SELF, false));
}

static void *second_thread(void *comm) {
  best_round(10, *(MPI_Comm *)comm, true);
  return NULL;
}

static void threads(void) {
  MPI_Comm own;
  pthread_t second;
  MPI_Comm_dup(MPI_COMM_SELF, &own);
  show("one", best_round(10, MPI_COMM_SELF, false));
  pthread_create(&second, NULL, second_thread, &own);
  show("two", best_round(10, MPI_COMM_SELF, true));
  pthread_join(second, NULL);
}

static int by_value(const void *a, const void *b) { return (*(float *)a > *(float *)b) - (*(float *)a < *(float *)b); }

/* Over all calls, and over the slowest of each 2,048, which is the one that drains. */
static void pauses(void) {
  enum { GROUP = 2048, GROUPS = 5000 };
  static float calls[GROUP * GROUPS], slowest[GROUPS];
  struct rusage before, after;
  memset(calls, 1, sizeof calls);
  getrusage(RUSAGE_THREAD, &before);
  double start = now(), last = start;
  for (unsigned i = 0; i < GROUP * GROUPS; i++) {
    MPI_Bcast(buffer, i * 2654435761u >> 20, MPI_BYTE, 0, MPI_COMM_SELF);
    double time = now();
    calls[i] = time - last;
    last = time;
    if (calls[i] > slowest[i / GROUP]) slowest[i / GROUP] = calls[i];
  }
  getrusage(RUSAGE_THREAD, &after);
  qsort(calls, GROUP * GROUPS, sizeof *calls, by_value);
  qsort(slowest, GROUPS, sizeof *slowest, by_value);
  show("call", calls[GROUP * GROUPS / 1000 * 999] / 1e3);
  show("drain", slowest[GROUPS / 1000 * 999] / 1e3);
  show("switches", (after.ru_nivcsw - before.ru_nivcsw) / (last - start) * 1e9);
}

static double megabytes(const char *format) {
  char line[256];
  double kilobytes = 0;
  FILE *status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status)) sscanf(line, format, &kilobytes);
  return kilobytes / 1024;
}

int main(int argc, char **argv) {
  int provided;
  double start = now();
  MPI_Init_thread(&argc, &argv, strcmp(argv[1], "threads") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE, &provided);
  double in_init = now() - start;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (strcmp(argv[1], "signatures") == 0) signatures();
  if (strcmp(argv[1], "threads") == 0) threads();
  if (strcmp(argv[1], "pauses") == 0) pauses();
  for (int i = 0; i < 10000; i++) MPI_Bcast(buffer, i % 100, MPI_BYTE, 0, MPI_COMM_SELF);
  MPI_Barrier(MPI_COMM_WORLD);
  double running = megabytes("VmRSS: %lf");
  start = now();
  MPI_Finalize();
  show("ends", (in_init + now() - start) / 1e6);
  show("running", running);
  show("peak", megabytes("VmHWM: %lf"));
}
