/* The first device, and a context on it. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MUST(status) ((status) == CL_SUCCESS ? (void)0 : (fprintf(stderr, "line %d failed\n", __LINE__), exit(1)))
#define AT_ONCE 0, NULL, NULL

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;

/* Ranks take the devices in turn. */
static void open_device(int rank) {
  cl_device_id devices[8];
  cl_uint count;
  cl_int status;
  MUST(clGetPlatformIDs(1, &platform, NULL));
  MUST(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 8, devices, &count));
  device = devices[rank % count];
  context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  MUST(status);
}

static void doze(void *microseconds) { usleep(*(int *)microseconds); }

/* A kernel that needs no compiler, and no processor. */
static inline cl_int enqueue_sleep(cl_command_queue queue, int microseconds, cl_event *after, cl_event *event) {
  return clEnqueueNativeKernel(queue, doze, &microseconds, sizeof microseconds, 0, NULL, NULL, after != NULL, after,
                               event);
}
