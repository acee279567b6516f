/* Known numbers of events. Usage: counted CASE [AMOUNT]. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "own.h"

static int rank;
static long amount;

static void require(int holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "counted: %s\n", what);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static void touch(long pages) {
  size_t page = getpagesize(), bytes = (pages + 1) * page;
  char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  for (long i = 0; i < pages; i++) memory[i * page] = 1;
  munmap(memory, bytes);
}

/* Notes its CPU time as useful. */
static void burn(double seconds) {
  double start = own_task_clock(), now;
  while ((now = own_task_clock()) < start + seconds) {
    for (volatile int i = 0; i < 5000; i++) {
    }
  }
  own_add(now - start, "useful");
}

static void regions(void) {
  for (int i = 0; i < 100; i++) {
    MPI_Pcontrol(1, "outer");
    touch(10);
    MPI_Pcontrol(1, "inner");
    touch(40);
    MPI_Pcontrol(-1, "inner");
    MPI_Pcontrol(-1, "outer");
  }
  MPI_Pcontrol(1, "naps");
  struct rusage before, after;
  getrusage(RUSAGE_THREAD, &before);
  for (int i = 0; i < 200; i++) usleep(100);
  getrusage(RUSAGE_THREAD, &after);
  own_add(after.ru_nvcsw + after.ru_nivcsw - before.ru_nvcsw - before.ru_nivcsw, "switches");
  MPI_Pcontrol(-1, "naps");
}

/* Rank 1 spins in the barrier for as long as rank 0 computes alone. */
static void waits(void) {
  for (int i = 0; i < 4; i++) {
    burn(rank == 0 ? 0.1 : 0.025);
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

/* Calls that come far faster than readings, and use the CPU without waiting for another rank. Before each come
   AMOUNT page faults. */
static void brief_calls(void) {
  static char out[1 << 20], in[1 << 20];
  memset(out, 1, sizeof out);
  memset(in, 1, sizeof in);
  for (int i = 0; i < 5000; i++) {
    burn(50e-6);
    if (amount) touch(amount);
    MPI_Sendrecv(out, sizeof out, MPI_BYTE, 0, 0, in, sizeof in, MPI_BYTE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  }
}

static void team(void) {
#pragma omp parallel num_threads(amount)
  touch(0);
  MPI_Pcontrol(1, "team");
#pragma omp parallel num_threads(amount)
  touch(1000);
  MPI_Pcontrol(-1, "team");
  int files[1000], opened = 0;
  while (opened < 1000 && (files[opened] = open("/dev/null", O_RDONLY)) >= 0) opened++;
  if (rank == 0) printf("opened %d\n", opened);
  while (opened > 0) close(files[--opened]);
}

static void *brief_thread(void *unused) {
  MPI_Barrier(MPI_COMM_SELF);
  touch(500);
  return unused;
}

static void brief_threads(void) {
  MPI_Pcontrol(1, "threads");
  for (int i = 0; i < 20; i++) {
    pthread_t thread;
    pthread_create(&thread, NULL, brief_thread, NULL);
    pthread_join(thread, NULL);
  }
  MPI_Pcontrol(-1, "threads");
}

/* Puts a file of its own in the place of each counter, and finds it untouched afterwards. */
static int taken[16], takings;

static void takes_descriptors(void) {
  double start = own_now();
  for (int fd = 0; fd < 2048 && takings < 16; fd++) {
    char name[64], target[64] = "";
    snprintf(name, sizeof name, "/proc/self/fd/%d", fd);
    if (readlink(name, target, sizeof target - 1) > 0 && strstr(target, "perf_event")) taken[takings++] = fd;
  }
  require(takings > 0, "no counter is open");
  int file = open("/proc/self/exe", O_RDONLY);
  for (int i = 0; i < takings; i++) dup2(file, taken[i]);
  MPI_Barrier(MPI_COMM_SELF);
  MPI_Pcontrol(1, "after");
  double uncounted = own_now() - start;
  touch(5000);
  /* The time without counters must stay a small part of the run. */
  while (own_clock(CLOCK_THREAD_CPUTIME_ID) < 0.5 || own_now() < start + 40 * uncounted) continue;
  MPI_Pcontrol(-1, "after");
}

static void work(void) {
  MPI_Pcontrol(1, "work");
  touch(amount * 20000);
  for (volatile long i = 0; i < amount * 200000000; i++) {
  }
  MPI_Pcontrol(-1, "work");
}

/* The program touches 3,000 pages, and the kernel 1,000 on its behalf. */
static void modes(void) {
  size_t bytes = 1000 * (size_t)getpagesize();
  char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  int zeros = open("/dev/zero", O_RDONLY);
  MPI_Pcontrol(1, "modes");
  touch(3000);
  require(read(zeros, memory, bytes) == (ssize_t)bytes, "a short read");
  MPI_Pcontrol(-1, "modes");
}

int main(int argc, char **argv) {
#define CASE(name) \
  if (strcmp(argv[1], #name) == 0) name();
  int level;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  amount = argc > 2 ? atol(argv[2]) : 0;
  CASE(regions) CASE(waits) CASE(brief_calls) CASE(team) CASE(brief_threads) CASE(takes_descriptors) CASE(work);
  CASE(modes);
  MPI_Finalize();
  for (int i = 0; i < takings; i++) {
    if (lseek(taken[i], 0, SEEK_CUR) != 0) return 1;
  }
}
