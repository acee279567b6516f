/* Does one thing after another, and prints "span RANK NAME FROM TO" for each, in seconds from the end of MPI_Init or
   the start of main. Usage: intervals CASE. Without -DWITH_MPI it knows only the case "alone". */
#include <fcntl.h>
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <time.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

enum { MB = 1 << 20 };
static int rank;
static double origin;
static char block[MB];

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec + 1e-9 * t.tv_nsec - origin;
}

static void rest(double seconds) { usleep(seconds * 1e6); }

static void timed(const char *name, void (*step)(void)) {
  double from = now();
  step();
  printf("span %d %s %.6f %.6f\n", rank, name, from, now());
  fflush(stdout);
}

static void pause_a_while(void) { rest(0.25); }

static void *write_file(void *name) {
  char path[64];
  snprintf(path, sizeof path, "%s.%d", (char *)name, rank);
  FILE *file = fopen(path, "w");
  for (int i = 0; i < 4; i++) fwrite(block, 1, MB, file);
  for (int i = 0; i < 1000; i++) putc('x', file);
  fclose(file);
  return NULL;
}

static void write_twice(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, write_file, "other");
  write_file("main");
  pthread_join(thread, NULL);
}

static void grow(void) {
  static char *volatile kept;
  kept = memset(malloc(64 * MB), 1, 64 * MB);
}

/* One long region, in which one of two threads works. */
static void lopsided(void) {
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 1) rest(0.4);
}

static void on_its_own(void) {
  timed("rest", pause_a_while);
  timed("write", write_twice);
  timed("rest", pause_a_while);
  timed("lopsided", lopsided);
  timed("grow", grow);
  timed("grown", lopsided);
}

#ifdef WITH_MPI
static void wait_for_rank_0(void) {
  if (rank == 0) rest(0.4);
  MPI_Barrier(MPI_COMM_WORLD);
}

/* Rank 0's main thread computes for the first half of a region, and is in MPI for the second. */
static void in_a_region(void) {
#pragma omp parallel num_threads(2)
#pragma omp master
  {
    timed("computes", pause_a_while);
    if (rank == 1) rest(0.4);
    double from = now();
    MPI_Barrier(MPI_COMM_WORLD);
    printf("span %d waits %.6f %.6f\n", rank, from, now());
  }
}

static void many_calls(void) {
  for (int i = 0; i < 5000; i++)
    MPI_Sendrecv(block, 100, MPI_BYTE, 0, 0, block + 100, 100, MPI_BYTE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

static void *die_soon(void *unused) {
  rest(0.5);
  kill(getpid(), SIGKILL);
  return unused;
}

/* Passes many edges, and says whether the memory's file was opened meanwhile. */
static void watch_for_opens(const char *name) {
  char events[4096];
  int watcher = inotify_init1(IN_NONBLOCK);
  if (inotify_add_watch(watcher, "/proc/self/statm", IN_OPEN) < 0) abort();
  for (int i = 0; i < 20; i++) rest(0.005), MPI_Barrier(MPI_COMM_SELF);
  printf("opened %s: %d\n", name, read(watcher, events, sizeof events) > 0);
  close(watcher);
}

static void *stay(void *unused) {
  pause();
  return unused;
}

/* Memory is drawn as rising from the last reading, so the span begins with one. Closing a watcher can take 20 ms. */
static void call_and_grow(void) {
  MPI_Barrier(MPI_COMM_SELF);
  grow();
}

static void among_threads(void) {
  pthread_t other;
  watch_for_opens("alone");
  pthread_create(&other, NULL, stay, NULL);
  watch_for_opens("before growing");
  timed("grow", call_and_grow);
  watch_for_opens("after growing");
}

int main(int argc, char **argv) {
  int level;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  origin = now();
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (strcmp(argv[1], "killed") == 0) {
    pthread_t killer;
    timed("calls", many_calls);
    timed("rest", pause_a_while);
    timed("write", write_twice);
    pthread_create(&killer, NULL, die_soon, NULL);
    MPI_Recv(block, 1, MPI_BYTE, 0, 7, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  } else if (strcmp(argv[1], "among_threads") == 0) {
    among_threads();
  } else if (strcmp(argv[1], "silent") == 0) {
    timed("rest", pause_a_while);
    timed("grow", grow);
    rest(1.5);
  } else {
    timed("calls", many_calls);
    timed("barrier", wait_for_rank_0);
    on_its_own();
    in_a_region();
  }
  MPI_Finalize();
}
#else
int main(void) {
  origin = now();
  on_its_own();
}
#endif
