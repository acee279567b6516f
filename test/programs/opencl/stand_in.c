/* Loader, driver and application in one, for what a real driver cannot show: which calls the layer adds, a clock that
   is far from the host's, and the layer's own cost. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const cl_ulong device_ahead = 1000000000000000000;
static long forbidden, alive, most_alive;
static cl_ulong length; /* of a kernel, which starts as it is queued */

struct _cl_event {
  cl_ulong queued;
  struct _cl_event *free;
};
static cl_event spare;
static int launch_microseconds;
static cl_ulong endless_from; /* kernels that are queued from then on never end */
static cl_ulong last_asked;   /* for the time of such a kernel */

static cl_ulong now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000ul + time.tv_nsec;
}

static cl_int refuse(void) { return CL_INVALID_VALUE; }
static cl_int forbid(void) { return forbidden++, CL_SUCCESS; }
static void *make_queue(void) { return &alive; }

static cl_int name_kernel(cl_kernel kernel, cl_uint what, size_t room, void *value, size_t *size) {
  (void)what, (void)room;
  if (size) *size = strlen((char *)kernel) + 1;
  if (value) strcpy(value, (char *)kernel);
  return CL_SUCCESS;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint waits, const cl_event *list, cl_event *event) {
  (void)queue, (void)kernel, (void)waits, (void)list;
  cl_ulong queued = device_ahead + now();
  if (launch_microseconds) usleep(launch_microseconds);
  if (!event) return CL_SUCCESS;
  *event = spare ?: calloc(1, sizeof **event);
  spare = (*event)->free;
  (*event)->queued = queued;
  if (++alive > most_alive) most_alive = alive;
  return CL_SUCCESS;
}

static cl_int release(cl_event event) {
  event->free = spare;
  spare = event;
  alive--;
  return CL_SUCCESS;
}

static cl_int tell_time(cl_event event, cl_uint what, size_t room, void *value, size_t *size) {
  (void)room, (void)size;
  if (endless_from && event->queued >= device_ahead + endless_from) {
    last_asked = now();
    return CL_PROFILING_INFO_NOT_AVAILABLE;
  }
  *(cl_ulong *)value = event->queued + (what == CL_PROFILING_COMMAND_END ? length : 0);
  return CL_SUCCESS;
}

static cl_icd_dispatch driver;

static const cl_icd_dispatch *load_layer(void) {
  for (size_t i = 0; i < sizeof driver / sizeof(void *); i++) ((void **)&driver)[i] = refuse;
  driver.clFlush = (void *)forbid, driver.clWaitForEvents = (void *)forbid, driver.clGetEventInfo = (void *)forbid;
  driver.clSetEventCallback = (void *)forbid, driver.clEnqueueMarkerWithWaitList = (void *)forbid;
  driver.clFinish = (void *)forbid, driver.clCreateCommandQueue = (void *)make_queue;
  driver.clGetKernelInfo = name_kernel, driver.clEnqueueTask = launch;
  driver.clReleaseEvent = release, driver.clGetEventProfilingInfo = tell_time;
  cl_int (*start)(cl_uint, const cl_icd_dispatch *, cl_uint *, const cl_icd_dispatch **, void *) =
      dlsym(dlopen(getenv("OPENCL_LAYERS"), RTLD_NOW), "clInitLayerWithProperties");
  const cl_icd_dispatch *layer;
  if (start(sizeof driver / sizeof(void *), &driver, &(cl_uint){0}, &layer, NULL) != CL_SUCCESS) exit(1);
  return layer;
}

/* Nanoseconds for a launch, and for its wait if it has one, in the best of some rounds. */
static double cost(const cl_icd_dispatch *table, cl_command_queue queue, int waits) {
  enum { LAUNCHES = 20000 };
  double best = 1e9;
  for (int round = 0; round < 7; round++) {
    cl_ulong start = now();
    for (int i = 0; i < LAUNCHES; i++) {
      table->clEnqueueTask(queue, (cl_kernel) "tiny", 0, NULL, NULL);
      if (waits) table->clFinish(queue);
    }
    double each = (double)(now() - start) / LAUNCHES;
    if (each < best) best = each;
  }
  return best;
}

static long resident_kilobytes(void) {
  long pages = 0;
  FILE *file = fopen("/proc/self/statm", "r");
  if (fscanf(file, "%*d %ld", &pages) != 1) exit(1);
  fclose(file);
  return pages * (getpagesize() / 1024);
}

int main(int count, char **arguments) {
  MPI_Init(&count, &arguments);
  const cl_icd_dispatch *layer = load_layer();
  if (strcmp(arguments[1], "unused") == 0) { /* no queue is ever made */
    layer->clCreateContext(NULL, 0, NULL, NULL, NULL, NULL);
    layer->clBuildProgram(NULL, 0, NULL, NULL, NULL, NULL);
    return MPI_Finalize();
  }
  cl_command_queue queue = layer->clCreateCommandQueue(NULL, NULL, 0, NULL);
  if (!queue) return 1;
  length = 10;
  if (strcmp(arguments[1], "cost") == 0) {
    for (int waits = 0; waits < 2; waits++) printf("%f\n", cost(layer, queue, waits) - cost(&driver, queue, waits));
  } else if (strcmp(arguments[1], "many") == 0) {
    long before = 0;
    for (int i = 0; i < 2000000; i++) {
      if (i == 500000) before = resident_kilobytes();
      layer->clEnqueueTask(queue, (cl_kernel) "tiny", 0, NULL, NULL);
    }
    printf("added %ld held %ld grew %ld\n", forbidden, most_alive, resident_kilobytes() - before);
  } else if (strcmp(arguments[1], "blocking") == 0) { /* the launch outlasts a kernel of 0.3 s */
    length = 300000000;
    launch_microseconds = 500000;
    layer->clEnqueueTask(queue, (cl_kernel) "late", 0, NULL, NULL);
  } else if (strcmp(arguments[1], "unfinished") == 0) { /* a kernel of 0.3 s, and one that never ends, early or last */
    int early = strcmp(arguments[2], "early") == 0;
    length = 300000000;
    layer->clEnqueueTask(queue, (cl_kernel) "whole", 0, NULL, NULL);
    usleep(early ? 1000 : 2000000);
    endless_from = now();
    layer->clEnqueueTask(queue, (cl_kernel) "endless", 0, NULL, NULL);
    if (early) usleep(400000);
    MPI_Finalize();
    printf("age %f\n", (last_asked - endless_from) * 1e-9);
    return 0;
  } else { /* one kernel of 0.3 s, which begins after 0.6 s */
    length = 300000000;
    usleep(600000);
    layer->clEnqueueTask(queue, (cl_kernel) "late", 0, NULL, NULL);
    usleep(400000);
  }
  return MPI_Finalize();
}
