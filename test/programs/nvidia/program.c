/* Usage: program CASE GPU-OF-RANK-0 GPU-OF-RANK-1. A GPU of -1 is none. Like a program of nvcc's, it opens the driver
   at its first call of CUDA. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <mpi.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver.h"
#include "host.h"

#define RUNTIME(name) CUPTI_RUNTIME_TRACE_CBID_##name
#define DRIVER(name) CUPTI_DRIVER_TRACE_CBID_##name

enum { MILLISECOND = 1000000 };

static struct driver *cuda;
static int rank;
static volatile sig_atomic_t children_ended;

static void require(bool condition, const char *what) {
  if (condition) return;
  fprintf(stderr, "program: not true that %s\n", what);
  exit(1);
}

static void *find(const char *library, const char *name) {
  void *handle = dlopen(library, RTLD_NOW), *found = handle ? dlsym(handle, name) : NULL;
  require(found, dlerror());
  return found;
}

static void start(int gpu) {
  if (gpu < 0) return;
  cuda = find("libcuda.so.1", "driver");
  cuda->start(gpu);
}

static void launch(const char *name, uint64_t nanos) {
  cuda->call(RUNTIME(cudaLaunchKernel_v7000), DRIVER(cuLaunchKernel),
             &(struct work){CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, name, .nanos = nanos}, false);
}

static volatile int waits;

__attribute__((noipa)) static void await_device(void) {
  cuda->call(RUNTIME(cudaDeviceSynchronize_v3020), DRIVER(cuCtxSynchronize), NULL, true);
  waits++;
}

static void copy(CUpti_ActivityKind kind, CUpti_ActivityMemcpyKind direction, uint64_t bytes) {
  cuda->call(RUNTIME(cudaMemcpy_v3020), DRIVER(cuMemcpyHtoD_v2),
             &(struct work){kind, NULL, direction, bytes, MILLISECOND}, true);
}

/* Rank 1's kernels take three times as long. */
static void steps(int count, uint64_t milliseconds) {
  for (int step = 0; step < count; step++) {
    launch("_Z5relaxPdi", (1 + 2 * rank) * milliseconds * MILLISECOND);
    await_device();
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

static void everything(void) {
  steps(10, 10);
  copy(CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, 1 << 20);
  copy(CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, 4096);
  copy(CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_MEMCPY_KIND_HTOH, 77);
  copy(CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_MEMCPY_KIND_DTOD, 100);
  copy(CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP, 20);
  cuda->call(RUNTIME(cudaMemsetAsync_v3020), 0,
             &(struct work){CUPTI_ACTIVITY_KIND_MEMSET, .bytes = 3, .nanos = MILLISECOND}, false);
  cuda->call(RUNTIME(cudaGraphLaunch_v10000), DRIVER(cuGraphLaunch),
             &(struct work){CUPTI_ACTIVITY_KIND_GRAPH_TRACE, .nanos = 5 * MILLISECOND}, false);
  cuda->call(RUNTIME(cudaGetDevice_v3020), DRIVER(cuCtxGetCurrent), NULL, false);
  launch("_Z39ncclDevKernel_AllReduce_Sum_f32_RING_LL24ncclDevKernelArgsStorageILm4096EE", 2 * MILLISECOND);
  cuda->call(0, DRIVER(cuStreamSynchronize_ptsz), NULL, true);
}

/* Rank 0 waits for a kernel that does not end, and rank 1 for rank 0. */
static void be_stuck(void) {
  steps(3, 10);
  printf("ready %d %d\n", rank, getpid());
  fflush(stdout);
  if (rank == 0) launch("endless", 3600000ull * MILLISECOND);
  await_device();
  MPI_Barrier(MPI_COMM_WORLD);
}

static void many(void) {
  enum { LAUNCHES = 400000 };
  uint64_t begun = nanos_on(CLOCK_THREAD_CPUTIME_ID);
  for (int i = 0; i < LAUNCHES; i++) launch("tiny", 1);
  printf("%f ns\n", (double)(nanos_on(CLOCK_THREAD_CPUTIME_ID) - begun) / LAUNCHES);
  await_device();
}

static void own_profiler(int gpu, bool first) {
  int (*start_profiler)(void) = find("libprofiler.so", "start_profiler");
  if (first) require(start_profiler() == CUPTI_SUCCESS, "the profiler starts");
  start(gpu);
  if (!first) launch("before", MILLISECOND);
  if (!first) require(start_profiler() == CUPTI_SUCCESS, "the profiler starts");
  for (int i = 0; i < 3; i++) launch("during", MILLISECOND);
  await_device();
  require(((int (*)(void))find("libprofiler.so", "stop_profiler"))() == 3, "the profiler sees its three kernels");
}

static void on_event(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {}

static CUptiResult subscribe_by_dlsym(void) {
  CUpti_SubscriberHandle subscriber;
  return ((typeof(&cuptiSubscribe))find("libcupti.so.12", "cuptiSubscribe"))(&subscriber, on_event, NULL);
}

/* Lasts until NVML has been read some times with all ranks' contexts, and the time before that hardly counts. */
static void be_watched(uint64_t opened) {
  long rounds[1024];
  MPI_Barrier(MPI_COMM_WORLD);
  unsigned before = notes("rounds", rounds, 1024), count;
  while ((count = notes("rounds", rounds, 1024)) < before + 5) usleep(20000);
  while (has_fault("long") && count < 1024 && rounds[count - 1] - opened < 10 * (rounds[before + 1] - opened)) {
    usleep(20000);
    count = notes("rounds", rounds, 1024);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

/* Lasts twice as long as NVML is read. */
static void outlast_readings(uint64_t opened) {
  long rounds[STALLS_IN_ROUND];
  while (notes("rounds", rounds, STALLS_IN_ROUND) < STALLS_IN_ROUND) usleep(20000);
  usleep((nanos_on(CLOCK_MONOTONIC) - opened) / 1000);
}

static void on_child(int signal) { children_ended++; }

static int count_entries(const char *path) {
  DIR *folder = opendir(path);
  int count = 0;
  while (readdir(folder)) count++;
  closedir(folder);
  return count;
}

static void start_unnoticed(int gpu) {
  signal(SIGCHLD, on_child);
  int files = count_entries("/proc/self/fd");
  start(gpu);
  while (!notes("starts", &(long){0}, 1)) usleep(10000);
  require(!children_ended && waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD, "there is no child");
  require(count_entries("/proc/self/fd") == files, "no descriptor has been opened");
  require(!dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_NOLOAD), "NVML is not loaded");
}

static void show_address_space(void) {
  long pages = 0;
  FILE *file = fopen("/proc/self/statm", "r");
  require(file && fscanf(file, "%ld", &pages) == 1, "the address space can be read");
  fclose(file);
  printf("figure: %ld\n", pages * (sysconf(_SC_PAGESIZE) / 1024));
}

static void fork_and_exit(void) {
  int status;
  pid_t child = fork();
  if (child == 0) exit(0);
  require(waitpid(child, &status, 0) == child && status == 0, "a forked child exits");
}

int main(int count, char **arguments) {
  const char *name = arguments[1];
#define IS(case) (strcmp(name, case) == 0)
  if (IS("serial")) {
    start(0);
    launch("alone", 20 * MILLISECOND);
    fork_and_exit();
    await_device();
    return 0;
  }
  if (IS("early")) {
    start(0);
    launch("before_the_window", MILLISECOND);
    await_device();
  }
  if (IS("nccl"))
    require(!dlsym(RTLD_DEFAULT, "ncclAllReduce") && !dlsym(RTLD_DEFAULT, "cuptiSubscribe"),
            "what is absent is not found");
  MPI_Init(&count, &arguments);
  uint64_t opened = nanos_on(CLOCK_MONOTONIC);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int gpu = atoi(arguments[2 + rank]);
  if (IS("profiler") || IS("profiler_first")) {
    own_profiler(gpu, IS("profiler_first"));
  } else if (IS("unnoticed")) {
    start_unnoticed(gpu);
  } else if (IS("loading")) {
    ((CUresult(*)(unsigned))find("libcuda.so.1", "cuInit"))(0);
    find("libconstructor.so", "construct");
  } else if (!IS("early")) {
    if (IS("late")) sleep(2);
    start(gpu);
  }
  if (IS("real_driver")) require(((CUresult(*)(unsigned))find("libcuda.so.1", "cuInit"))(0) != 0, "there is no device");
  if (IS("real_driver")) require(subscribe_by_dlsym() == CUPTI_ERROR_NOT_INITIALIZED, "CUPTI answers");
  if (IS("profiler_by_dlsym")) require(subscribe_by_dlsym() == CUPTI_SUCCESS, "the profiler starts");
  if (IS("real_driver") || IS("watched") || IS("killed")) be_watched(opened);
  if (IS("late")) be_watched(opened + UINT64_C(2000) * MILLISECOND);
  if (IS("stalled")) outlast_readings(opened);
  if (IS("killed")) raise(SIGKILL);
  if (IS("steps")) steps(2, 200);
  if (IS("early")) steps(10, 1);
  if (IS("everything")) everything();
  if (IS("stuck")) be_stuck();
  if (IS("many")) many();
  if (IS("address_space")) show_address_space();
  if (IS("endless")) launch("endless", 3600000ull * MILLISECOND);
  if (IS("fatal") && cuda->on_event)
    cuda->on_event(CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR, &(CUpti_StateData){0});
  if (IS("nccl"))
    require(((int (*)(void))find("libcaller.so", "communicate"))() == 0, "NCCL's calls end as they should");
  MPI_Finalize();
}
