/* Uses and misuses of MPI_Pcontrol. Usage: regions CASE, on 2 ranks. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int rank;

static void calls(int count) {
  char byte;
  while (count--) MPI_Bcast(&byte, 1, MPI_BYTE, 0, MPI_COMM_SELF);
}

static void region(const char *name, int count) {
  MPI_Pcontrol(1, name);
  calls(count);
  MPI_Pcontrol(-1, name);
}

static void plain(void) {
  for (int i = 0; i < 5; i++) {
    region("solve", 1);
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

static void nested(void) {
  MPI_Pcontrol(1, "outer");
  calls(1);
  region("inner", 2);
  MPI_Pcontrol(-1, "outer");
}

static void unbalanced(void) {
  MPI_Pcontrol(-1, "never entered");
  MPI_Pcontrol(1, "outer");
  MPI_Pcontrol(1, "inner");
  MPI_Pcontrol(-1, "outer");
  calls(1);
  for (int i = 0; i < 10000; i++) MPI_Pcontrol(1, "never left");
  calls(2);
}

static void different(void) {
  region(rank ? "second" : "first", 1 + rank);
  region(rank ? "first" : "second", 10);
  if (rank) region("only here", 3);
}

static void thousands(void) {
  for (int i = 0; i < 17000; i++) {
    char name[16];
    snprintf(name, sizeof name, "r%d", i);
    region(name, 1);
  }
}

static void names(void) {
  char long_name[1000] = {0};
  region("<a href=\"x\">&'", 1);
  region("caf\xe9 \xff", 2);
  region("d\xc3\xa9j\xc3\xa0 vu", 3);
  region("ipm_noregion", 4);
  region(memset(long_name, 'x', sizeof long_name - 1), 5);
}

/* None of these is a name. */
/* The standard's calls have no second argument, and here the same is left in its place every time. */
static void switched(void) {
  calls(1);
  MPI_Pcontrol(0, NULL), calls(2), MPI_Pcontrol(0, NULL);
  for (int i = 0; i < 3; i++) MPI_Pcontrol(1, NULL), MPI_Pcontrol(1, NULL), calls(2), MPI_Pcontrol(0, NULL), calls(2);
  MPI_Pcontrol(1, NULL), MPI_Pcontrol(1, "named"), calls(5), MPI_Pcontrol(-1, "named"), calls(3);
}

static void stale_text(void) {
  const char *leftovers[] = {"%d steps", NULL, "%d steps"};
  for (int i = 0; i < 3; i++) MPI_Pcontrol(1, leftovers[i]), calls(3), MPI_Pcontrol(0, "%f s"), calls(2);
  MPI_Pcontrol(1, "input.dat"), calls(2);
}

static void switched_in_named(void) {
  for (int i = 0; i < 2; i++) {
    MPI_Pcontrol(1, "named"), calls(1);
    MPI_Pcontrol(0, NULL), calls(2), MPI_Pcontrol(1, NULL), calls(4);
    MPI_Pcontrol(-1, "named");
  }
  calls(1);
}

static void nameless(void) {
  long page = getpagesize();
  char *memory = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memset(memory, 'x', page);
  mprotect(memory + page, page, PROT_NONE);
  const void *leftovers[] = {NULL, (void *)1, (void *)-1, memory + page, memory + page - 3, "", "\x01\x02"};
  for (size_t i = 0; i < sizeof leftovers / sizeof *leftovers; i++)
    for (int level = -1; level <= 2; level++) MPI_Pcontrol(level, leftovers[i]);
  calls(1);
}

static void *worker(void *own) {
  calls(1);
  if (own) region(own, 2);
  return NULL;
}

static void threads(void) {
  pthread_t thread;
  MPI_Pcontrol(1, "main");
  pthread_create(&thread, NULL, worker, "own");
  pthread_join(thread, NULL);
  MPI_Pcontrol(-1, "main");
}

int main(int argc, char **argv) {
#define CASE(name) \
  if (strcmp(argv[1], #name) == 0) name()
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  CASE(plain);
  CASE(nested);
  CASE(unbalanced);
  CASE(different);
  CASE(thousands);
  CASE(names);
  CASE(nameless);
  CASE(switched);
  CASE(stale_text);
  CASE(switched_in_named);
  CASE(threads);
  MPI_Finalize();
}
