/* A program that is its own GPU's adapter. The device does nothing but keep a clock, so its kernels last exactly as
   long as they are meant to, and are reported late by another thread. Built with -DALONE it has no MPI. */
#include <mpi.h>
#include <signal.h>
#include <sys/wait.h>

#include "../../cshim/include/goipm_gpu.h"
#include "../../include/goipm_regions.h"
#include "own.h"

#pragma weak goipm_gpu_attach
#pragma weak goipm_gpu_begin
#pragma weak goipm_gpu_device
#pragma weak goipm_gpu_end
#pragma weak goipm_gpu_intervals
#pragma weak goipm_gpu_mode
#pragma weak goipm_gpu_name
#pragma weak goipm_gpu_summarise

#define ROUTINE __attribute__((noinline, optimize("no-optimize-sibling-calls"))) static

enum { STEPS = 8, MOST_PENDING = 1000 };
static const uint64_t AHEAD = UINT64_C(1) << 55; /* the device's clock */

static int rank, device, pending;
static uint32_t launch_name, wait_name, relax_name;
static struct goipm_gpu_interval intervals[MOST_PENDING];
static struct goipm_gpu_clock last_clock;

static uint64_t device_now(void) { return AHEAD + (uint64_t)(1e9 * own_now()); }

static void *report(void *unused) {
  goipm_gpu_intervals(intervals, pending, &last_clock);
  pending = 0;
  return unused;
}

static void report_from_afar(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, report, NULL);
  pthread_join(thread, NULL);
}

static void flush(void) {
  report(NULL);
  goipm_gpu_summarise(device, &(struct goipm_gpu_summary){.allocated = true, .joules = 42, .peak_memory = 1 << 20});
}

ROUTINE void launch(double seconds) {
  uint64_t before = goipm_gpu_begin(launch_name, GOIPM_GPU_LAUNCH), now = device_now();
  goipm_gpu_begin(wait_name, GOIPM_GPU_WAIT); /* the runtime's own business */
  goipm_gpu_end(0);
  struct goipm_gpu_clock clock = {now, before, goipm_gpu_end(0)};
  if (!last_clock.nanos || clock.after - clock.before < last_clock.after - last_clock.before) last_clock = clock;
  intervals[pending++] =
      (struct goipm_gpu_interval){now, now + (uint64_t)(1e9 * seconds), .name = relax_name, .device = device};
}

ROUTINE void await_device(void) {
  double start = own_now();
  goipm_gpu_begin(wait_name, GOIPM_GPU_WAIT);
  while (device_now() < intervals[pending - 1].end) continue;
  goipm_gpu_end(0);
  own_add(own_now() - start, "wait %d", rank);
}

/* It takes so much of a CPU, however long that lasts. */
static inline __attribute__((always_inline)) void spin(double seconds) {
  for (double end = own_clock(CLOCK_THREAD_CPUTIME_ID) + seconds; own_clock(CLOCK_THREAD_CPUTIME_ID) < end;)
    for (volatile int i = 0; i < 20000; i++) continue;
}

ROUTINE void prepare(void) { spin(0.02); }
ROUTINE void overlap(void) {
  while (device_now() + 10000000 < intervals[pending - 1].end)
    for (volatile int i = 0; i < 2000; i++) continue;
}

ROUTINE void step(void) {
  double start = own_now();
  prepare();
  own_add(own_now() - start, "computing %d", rank);
  goipm_region_enter("solve");
  launch(rank == 1 ? 0.09 : 0.03);
  overlap();
  await_device();
  goipm_region_exit("solve");

  static char block[1 << 20];
  start = own_now();
  int file = open(rank ? "out1" : "out0", O_WRONLY | O_CREAT, 0600);
  if (write(file, block, sizeof block) < 0 || close(file)) abort();
  own_add(own_now() - start, "files %d", rank);
#ifndef ALONE
  start = own_now();
  MPI_Barrier(MPI_COMM_WORLD);
  own_add(own_now() - start, "mpi %d", rank);
#endif
}

static void *launch_many(void *count) {
  for (long i = 0; i < (long)count; i++) {
    uint64_t before = goipm_gpu_begin(launch_name, GOIPM_GPU_LAUNCH), now = device_now();
    struct goipm_gpu_clock clock = {now, before, goipm_gpu_end(0)};
    goipm_gpu_intervals(&(struct goipm_gpu_interval){now - 200, now - 100, .name = relax_name, .device = device}, 1,
                        &clock);
  }
  return NULL;
}

static void launch_in_threads(void) {
  pthread_t threads[4];
  for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, launch_many, (void *)20000);
  pid_t child = fork();
  if (child == 0) {
    launch_many((void *)5000);
    _exit(goipm_gpu_name("new") + goipm_gpu_device("new", "new", 0) > 100);
  }
  int status;
  if (waitpid(child, &status, 0) < 0 || status) abort();
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
}

static void print_cost(void) {
  enum { LAUNCHES = 200000 };
  double start = own_now();
  for (int i = 0; i < LAUNCHES; i++) device_now();
  double between = own_now();
  launch_many((void *)LAUNCHES);
  printf("cost launch %.1f\n", 1e9 * (own_now() - between - (between - start)) / LAUNCHES);
}

int main(int argc, char **argv) {
  const char *what = argv[1];
  static struct goipm_gpu_adapter adapter = {.flush = flush};
  if (goipm_gpu_mode() == GOIPM_GPU_KERNELS) adapter.runtime = "Made up";
  if (goipm_gpu_mode() != GOIPM_GPU_NONE) goipm_gpu_attach(&adapter);
  launch_name = goipm_gpu_name("launch");
  wait_name = goipm_gpu_name("await");
  relax_name = goipm_gpu_name("_Z5relaxPfi");
#ifndef ALONE
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
  device = goipm_gpu_device(rank && strcmp(what, "shared") != 0 ? "second" : "first", "Abacus", -1);
  if (strcmp(what, "threads") == 0) {
    launch_in_threads();
  } else if (strcmp(what, "cost") == 0) {
    print_cost();
  } else {
    for (int i = 0; i < STEPS; i++) {
      step();
      if (i % 3 == 2) report_from_afar();
    }
  }
  if (strcmp(what, "killed") == 0) {
    report(NULL);
    goipm_gpu_begin(goipm_gpu_name("hang"), GOIPM_GPU_WAIT);
    raise(SIGKILL);
  }
#ifndef ALONE
  MPI_Finalize();
#endif
  return argc != 2;
}
