/* For goipm doctor: whether this host's loader takes the layer, and its devices tell the times of a command. */
#include <dlfcn.h>
#include <stdio.h>

#include "adapter.h"
#include "goipm_hooks.h"

enum { MOST = 16 };

static bool times_a_copy(cl_device_id device) {
  static const char data[64];
  cl_context context = next.clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = context ? next.clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL) : NULL;
  cl_mem buffer = queue ? next.clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof data, NULL, NULL) : NULL;
  cl_event event;
  cl_ulong end = 0;
  if (buffer && next.clEnqueueWriteBuffer(queue, buffer, true, 0, sizeof data, data, 0, NULL, &event) == CL_SUCCESS) {
    next.clFinish(queue);
    next.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
  }
  return end != 0; /* the process ends without releasing anything */
}

#define CONCLUDE(verdict, ...) (snprintf(line, size, __VA_ARGS__), verdict)

GOIPM_API goipm_adapter_check goipm_check_opencl;

enum goipm_verdict goipm_check_opencl(char *line, size_t size) {
  void *loader = dlopen("libOpenCL.so.1", RTLD_LAZY);
  __typeof__(next.clGetPlatformIDs) list = loader ? dlsym(loader, "clGetPlatformIDs") : NULL;
  cl_platform_id platforms[MOST];
  cl_uint count = 0;
  if (!list || list(MOST, platforms, &count) != CL_SUCCESS || count == 0)
    return CONCLUDE(GOIPM_ADAPTER_NOT_NEEDED, "this host has no driver");
  if (!next.clGetDeviceIDs) {
    Dl_info home = {.dli_fname = "libOpenCL.so.1"};
    dladdr((void *)list, &home);
    return CONCLUDE(GOIPM_ADAPTER_UNFIT, "%s takes no layers; use the libOpenCL.so.1 of ocl-icd 2.3 or later",
                    home.dli_fname);
  }
  char name[128] = "";
  for (cl_uint i = 0; i < count && i < MOST; i++) {
    cl_device_id device;
    if (next.clGetDeviceIDs(platforms[i], EVERY_DEVICE_TYPE, 1, &device, NULL) != CL_SUCCESS) continue;
    next.clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    if (!times_a_copy(device))
      return CONCLUDE(GOIPM_ADAPTER_UNFIT, "a copy to %s could not be timed; another process may hold the device",
                      name);
  }
  return *name ? CONCLUDE(GOIPM_ADAPTER_WORKS, "a copy to %s was timed", name)
               : CONCLUDE(GOIPM_ADAPTER_NOT_NEEDED, "this host has no device");
}
