/* Regions that change too often for each border to be measured. Usage: borders CASE [PLUGIN]. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "own.h"

#ifdef PLUGIN
const char plugin_name[] = "in a plugin";
#else

enum { OFTEN = 5000, THREADS = 4 };
static char **arguments;

static void calls(int count) {
  while (count--) MPI_Send(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
}

static void region(const char *name, int count) {
  MPI_Pcontrol(1, name);
  calls(count);
  MPI_Pcontrol(-1, name);
}

static void often(const char *name) {
  for (int i = 0; i < OFTEN; i++) region(name, 1);
}

static void nested(void) {
  for (int i = 0; i < OFTEN; i++) {
    MPI_Pcontrol(1, "outer");
    region("a name of more than two words", 2);
    calls(1);
    MPI_Pcontrol(-1, "outer");
    calls(4);
  }
}

static void reused(void) {
  char *name = malloc(32);
  for (int i = 0; i < OFTEN; i++) {
    region(strcpy(name, "step"), 1);
    region(strcpy(name, "steps"), 2);
    region(strcpy(name, "step   "), 4);
  }
  free(name);
}

static void gone(void) {
  char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  often(strcpy(page, "on a page"));
  munmap(page, 4096);
  MPI_Pcontrol(-1, page);
  void *plugin = dlopen(arguments[2], RTLD_NOW);
  const char *name = dlsym(plugin, "plugin_name");
  often(name);
  dlclose(plugin);
  region(name, 1);
}

static void switched(void) {
  MPI_Pcontrol(0, NULL);
  for (int i = 0; i < OFTEN; i++) region("named", 1), calls(2);
}

static void unbalanced(void) {
  for (int i = 0; i < OFTEN; i++) {
    MPI_Pcontrol(1, "outer");
    MPI_Pcontrol(1, "inner");
    calls(1);
    if (i != OFTEN / 2) MPI_Pcontrol(-1, "inner");
    MPI_Pcontrol(-1, "outer");
  }
  MPI_Pcontrol(1, "outer");
}

static void crowded(void) {
  for (int i = 0; i < 3 * OFTEN; i++) {
    char name[16];
    snprintf(name, sizeof name, "r%d", i % OFTEN);
    MPI_Pcontrol(1, name);
    region(name, 1);
    MPI_Pcontrol(-1, name);
  }
}

static void *worker(void *unused) {
  for (int i = 0; i < 4; i++) often("shared");
  return unused;
}

static void *follower(void *turns) {
  for (int i = 0; i < 2 * 400; i++) pthread_barrier_wait(turns), calls(1 + i % 2), pthread_barrier_wait(turns);
  return NULL;
}

static void threads(void) {
  pthread_t team[THREADS];
  for (int i = 0; i < THREADS; i++) pthread_create(&team[i], NULL, worker, NULL);
  worker(NULL);
  for (int i = 0; i < THREADS; i++) pthread_join(team[i], NULL);
  pthread_barrier_t turns;
  pthread_barrier_init(&turns, NULL, 2);
  pthread_create(team, NULL, follower, &turns);
  for (int i = 0; i < 2 * 400; i++) {
    const char *name = i % 2 ? "odd" : "even";
    for (int more = 0; more < 10; more++) region(name, 0);
    MPI_Pcontrol(1, name);
    pthread_barrier_wait(&turns), pthread_barrier_wait(&turns);
    MPI_Pcontrol(-1, name);
  }
  pthread_join(*team, NULL);
}

static volatile double sink;

__attribute__((noinline)) void add(void) {
  for (int i = 0; i < 1500; i++) sink += 1;
}

__attribute__((noinline)) void subtract(void) {
  for (int i = 0; i < 3000; i++) sink -= 1;
}

static void timed(const char *name, void (*work)(void), double sums[2]) {
  double before = own_now();
  MPI_Pcontrol(1, name);
  double start = own_now();
  work();
  sums[0] += own_now() - start;
  MPI_Pcontrol(-1, name);
  sums[1] += own_now() - before;
}

static void touch(void) {
  enum { PAGES = 2000 };
  size_t page = getpagesize();
  char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
  for (int i = 0; i < PAGES; i++) memory[i * page] = 1;
  munmap(memory, PAGES * page);
  usleep(7000);
}

static void computes(void) {
  double adding[2] = {0}, other[2] = {0}, start = own_clock(CLOCK_PROCESS_CPUTIME_ID);
  for (int step = 0; step < 5; step++) {
    while (own_clock(CLOCK_PROCESS_CPUTIME_ID) < start + 0.06 * (step + 1))
      for (int i = 0; i < 500; i++) timed("add", add, adding), timed("subtract", subtract, other);
    MPI_Pcontrol(1, "long");
    touch();
    often("inside");
    MPI_Pcontrol(-1, "long");
  }
  own_add(adding[0], "least");
  own_add(adding[1], "most");
}

static void killed(void) {
  nested();
  MPI_Pcontrol(1, "outer");
  usleep(200000);
  calls(1);
  MPI_Barrier(MPI_COMM_WORLD);
  raise(SIGKILL);
}

int main(int argc, char **argv) {
#define CASE(name) \
  if (strcmp(argv[1], #name) == 0) name()
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  arguments = argv;
  CASE(nested);
  CASE(reused);
  CASE(gone);
  CASE(switched);
  CASE(unbalanced);
  CASE(crowded);
  CASE(threads);
  CASE(computes);
  CASE(killed);
  MPI_Finalize();
}
#endif
