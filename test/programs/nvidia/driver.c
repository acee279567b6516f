/* Stands in for libcuda.so.1 and the runtime above it. */
#include "driver.h"

#include <dlfcn.h>
#include <unistd.h>

#include "host.h"

#undef cuDeviceGetUuid

static int chosen;
static bool is_initialised;
static uint64_t busy_until;

static void shut_down(void) { driver.has_shut_down = 1; }

CUresult cuInit(unsigned flags) {
  is_initialised = true;
  atexit(shut_down);
  const char *path = getenv("CUDA_INJECTION64_PATH");
  void *tool = path && *path ? dlopen(path, RTLD_NOW) : NULL;
  int (*initialise)(void) = tool ? dlsym(tool, "InitializeInjection") : NULL;
  if (path && *path && (!initialise || !initialise())) abort();
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  *device = chosen;
  return ordinal == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
  snprintf(name, length, "Imaginary GPU");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) {
  *uuid = (CUuuid){{0xa0 + device, 1, 2, 0, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
  cuDeviceGetUuid(uuid, device);
  if (has_fault("mig") && device == 0) uuid->bytes[3] = 2;
  return CUDA_SUCCESS;
}

static void tell(CUpti_CallbackDomain domain, CUpti_CallbackId id, CUpti_ApiCallbackSite site) {
  if (driver.on_event && id) driver.on_event(domain, id, &(CUpti_CallbackData){.callbackSite = site});
}

static void start(int gpu) {
  chosen = gpu;
  if (!is_initialised) cuInit(0);
  note(users_of(gpu), getpid());
  CUpti_ResourceData context = {.context = (CUcontext)&chosen};
  if (driver.on_event) driver.on_event(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED, &context);
  tell(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaMalloc_v3020, CUPTI_API_EXIT);
}

static void call(CUpti_CallbackId of_runtime, CUpti_CallbackId of_driver, const struct work *work, int waits) {
  tell(CUPTI_CB_DOMAIN_RUNTIME_API, of_runtime, CUPTI_API_ENTER);
  tell(CUPTI_CB_DOMAIN_DRIVER_API, of_driver, CUPTI_API_ENTER);
  if (work) {
    uint64_t now = nanos_on(CLOCK_REALTIME), begins = now > busy_until ? now : busy_until;
    busy_until = begins + work->nanos;
    if (driver.on_work) driver.on_work(work, begins, busy_until);
  }
  struct timespec until = {busy_until / 1000000000, busy_until % 1000000000};
  while (waits && clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &until, NULL) != 0) continue;
  tell(CUPTI_CB_DOMAIN_DRIVER_API, of_driver, CUPTI_API_EXIT);
  tell(CUPTI_CB_DOMAIN_RUNTIME_API, of_runtime, CUPTI_API_EXIT);
}

struct driver driver = {start, call};
