/* Kernels and copies whose sizes and times the program knows. Its argument names the case. */
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>

#include "common.h"

static int rank;
static char host[1 << 16];

static cl_kernel compile(const char *name) {
  static const char *source =
      "kernel void relax(global float *x, int n) { for (int i = 0; i < n; i++) x[0] = x[0] * 0.5f + 1; }";
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  MUST(clBuildProgram(program, 1, &device, "", NULL, NULL));
  return clCreateKernel(program, name, NULL);
}

/* Rank 1's kernels are five times as long as rank 0's. The device tells the program their times. */
static void unequal(cl_command_queue queue, cl_kernel kernel) {
  double on_device = 0, waited = 0;
  MUST(clSetKernelArg(kernel, 1, sizeof(int), &(int){rank ? 25000000 : 5000000}));
  for (int step = 0; step < 10; step++) {
    cl_event event;
    cl_ulong start, end;
    double before = MPI_Wtime();
    MUST(clEnqueueTask(queue, kernel, 0, NULL, &event));
    MUST(step % 2 ? clFinish(queue) : clWaitForEvents(1, &event));
    waited += MPI_Wtime() - before;
    MUST(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    MUST(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    on_device += (end - start) * 1e-9;
    clReleaseEvent(event);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  printf("device %f waited %f\n", on_device, waited);
}

/* Each copy has another power of two of bytes, so that a sum shows which are in it. */
static void copies(cl_command_queue queue) {
  const size_t origin[3] = {0};
  const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
  const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 64, .image_height = 64};
  cl_mem a = clCreateBuffer(context, 0, sizeof host, NULL, NULL),
         b = clCreateBuffer(context, 0, sizeof host, NULL, NULL);
  cl_mem small = clCreateBuffer(context, 0, 2048, NULL, NULL);
  cl_mem image = clCreateImage(context, 0, &format, &shape, NULL, NULL);
  cl_mem other = clCreateImage(context, 0, &format, &shape, NULL, NULL);
  char *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, sizeof host, 0);
  size_t pitch;
#define BOX(...) ((size_t[]){__VA_ARGS__})
  MUST(clEnqueueWriteBuffer(queue, a, CL_FALSE, 0, 4, host, AT_ONCE));
  MUST(clEnqueueWriteBufferRect(queue, a, CL_TRUE, origin, origin, BOX(2, 2, 2), 0, 0, 0, 0, host, AT_ONCE));
  MUST(clEnqueueWriteImage(queue, image, CL_TRUE, origin, BOX(2, 2, 1), 0, 0, host, AT_ONCE));
  MUST(clEnqueueSVMMemcpy(queue, CL_TRUE, shared + 100, host, 32, AT_ONCE));

  MUST(clEnqueueReadBuffer(queue, a, CL_TRUE, 0, 4, host, AT_ONCE));
  MUST(clEnqueueReadBufferRect(queue, a, CL_FALSE, origin, origin, BOX(2, 2, 2), 0, 0, 0, 0, host, AT_ONCE));
  MUST(clEnqueueReadImage(queue, image, CL_TRUE, origin, BOX(2, 2, 1), 0, 0, host, AT_ONCE));
  MUST(clEnqueueSVMMemcpy(queue, CL_FALSE, host, shared + 100, 32, AT_ONCE));

  const cl_map_flags ways[] = {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION};
  for (int i = 0; i < 3; i++) { /* 64 out, 128 both ways, 256 in */
    void *mapped = clEnqueueMapBuffer(queue, a, CL_TRUE, ways[i], 0, 64 << i, AT_ONCE, NULL);
    MUST(clEnqueueUnmapMemObject(queue, a, mapped, AT_ONCE));
    MUST(clFinish(queue));
  }
  void *mapped =
      clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_WRITE, origin, BOX(16, 8, 1), &pitch, NULL, AT_ONCE, NULL);
  MUST(clEnqueueUnmapMemObject(queue, image, mapped, AT_ONCE));
  MUST(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, shared, 1024, AT_ONCE));
  MUST(clEnqueueSVMUnmap(queue, shared, AT_ONCE));
  MUST(clEnqueueMigrateMemObjects(queue, 1, &small, 0, AT_ONCE));

  MUST(clEnqueueCopyBuffer(queue, a, b, 0, 0, 4, AT_ONCE));
  MUST(clEnqueueCopyBufferRect(queue, a, b, origin, origin, BOX(2, 2, 2), 0, 0, 0, 0, AT_ONCE));
  MUST(clEnqueueCopyImage(queue, image, other, origin, origin, BOX(2, 2, 1), AT_ONCE));
  MUST(clEnqueueCopyImageToBuffer(queue, image, a, origin, BOX(4, 2, 1), 0, AT_ONCE));
  MUST(clEnqueueCopyBufferToImage(queue, a, image, 0, origin, BOX(4, 4, 1), AT_ONCE));
  MUST(clEnqueueSVMMemcpy(queue, CL_FALSE, shared + 4096, shared, 128, AT_ONCE));

  MUST(clEnqueueFillBuffer(queue, a, host, 4, 0, 256, AT_ONCE));
  MUST(clEnqueueFillImage(queue, image, host, origin, BOX(16, 8, 1), AT_ONCE));
  MUST(clEnqueueSVMMemFill(queue, shared, host, 4, 1024, AT_ONCE));

  MUST(clEnqueueReadBuffer(queue, a, CL_TRUE, sizeof host, 4096, host, AT_ONCE) == CL_INVALID_VALUE ? 0 : 1);
  MUST(clFinish(queue));
}

/* 500 kernels on the queue that all share, and 500 on queues that go while they are at work. */
static void *launch_many(void *shared) {
  cl_event last[10];
  for (int round = 0; round < 10; round++) {
    cl_command_queue own = clCreateCommandQueue(context, device, 0, NULL);
    for (int i = 0; i < 50; i++) {
      MUST(enqueue_sleep(shared, 0, NULL, NULL));
      MUST(enqueue_sleep(own, 0, NULL, i == 49 ? &last[round] : NULL));
    }
    if (round % 2) MUST(clFinish(shared));
    MUST(clReleaseCommandQueue(own));
  }
  MUST(clWaitForEvents(10, last));
  return NULL;
}

static void threads(void) {
  pthread_t all[4];
  cl_command_queue shared = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
  for (int i = 0; i < 4; i++) pthread_create(&all[i], NULL, launch_many, shared);
  for (int i = 0; i < 4; i++) pthread_join(all[i], NULL);
  MUST(clFinish(shared));
  MUST(enqueue_sleep(shared, 200000, NULL, NULL)); /* time for the last callbacks */
  MUST(clFinish(shared));
}

/* Ten kernels never start. The 300 behind them do. */
static void stuck(void) {
  cl_command_queue queue = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
  cl_event never = clCreateUserEvent(context, NULL), event;
  for (int i = 0; i < 10; i++) MUST(enqueue_sleep(queue, 0, &never, NULL));
  for (int i = 0; i < 300; i++) {
    MUST(enqueue_sleep(queue, 0, NULL, &event));
    MUST(clWaitForEvents(1, &event));
    clReleaseEvent(event);
  }
}

int main(int count, char **arguments) {
  const char *name = arguments[1], *number = getenv("PMI_RANK") ?: getenv("OMPI_COMM_WORLD_RANK");
  if (arguments[2]) { /* another copy of the loader comes first */
    cl_int (*start)(cl_uint, cl_platform_id *, cl_uint *) = dlsym(dlopen(arguments[2], RTLD_NOW), "clGetPlatformIDs");
    MUST(start(1, &platform, NULL));
  }
  open_device(rank = number ? atoi(number) : 0);
  int is_unequal = strcmp(name, "unequal") == 0, provided;
  cl_command_queue queue = clCreateCommandQueue(context, device, is_unequal ? CL_QUEUE_PROFILING_ENABLE : 0, NULL);
  cl_kernel kernel = is_unequal ? compile("relax") : NULL;
  if (kernel) { /* PoCL compiles again at the first launch */
    cl_mem buffer = clCreateBuffer(context, 0, 4, NULL, NULL);
    MUST(clSetKernelArg(kernel, 0, sizeof buffer, &buffer) || clSetKernelArg(kernel, 1, sizeof(int), &(int){1}));
    MUST(clEnqueueTask(queue, kernel, AT_ONCE) || clFinish(queue));
  }
  MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &provided);
  if (is_unequal) unequal(queue, kernel);
  if (strcmp(name, "copies") == 0) copies(queue);
  if (strcmp(name, "threads") == 0) threads();
  if (strcmp(name, "stuck") == 0) stuck();
  return MPI_Finalize();
}
