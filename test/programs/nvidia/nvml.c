/* Stands in for libnvidia-ml.so.1. A GPU with a process is 60% busy and draws 300 W, and one without 50 W. Each process
   takes 1 GiB, and 2 GiB more for one reading. With the fault "mig", GPU 0 is divided into two instances. */
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#include <unistd.h>

#include "host.h"

struct nvmlDevice_st {
  int gpu, instance;
  unsigned readings_in_use;
};

static struct nvmlDevice_st gpus[GPUS] = {{0}, {1}, {2}, {3}}, instances[2] = {{0, 1}, {0, 2}};
static bool started;

nvmlReturn_t nvmlInit_v2(void) {
  note("starts", getpid());
  if (has_fault("crashes")) __builtin_trap();
  while (has_fault("hangs")) sleep(1);
  started = !has_fault("no_driver");
  return started ? NVML_SUCCESS : NVML_ERROR_DRIVER_NOT_LOADED;
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *count) {
  *count = GPUS;
  return started ? NVML_SUCCESS : NVML_ERROR_UNINITIALIZED;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device) {
  if (has_fault("cgroup") && index < 2) return NVML_ERROR_NO_PERMISSION;
  *device = &gpus[index];
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned length) {
  snprintf(uuid, length, "%s-%02x0102%02x-0405-0607-0809-0a0b0c0d0e0f", device->instance ? "MIG" : "GPU",
           0xa0 + device->gpu, device->instance);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned length) {
  snprintf(name, length, "%s", has_fault("mixed") && device->gpu == 0 ? "Slow GPU" : "Imaginary GPU");
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMinorNumber(nvmlDevice_t device, unsigned *minor) {
  *minor = device->gpu;
  return NVML_SUCCESS;
}

static unsigned users(nvmlDevice_t device, long pids[8]) {
  return device->instance == 1 ? 0 : notes(users_of(device->gpu), pids, 8);
}

static unsigned long long memory_in_use(nvmlDevice_t device) {
  static unsigned rounds;
  if (device->gpu == GPUS - 1) note("rounds", nanos_on(CLOCK_MONOTONIC));
  if (device->gpu == GPUS - 1 && ++rounds == STALLS_IN_ROUND && has_fault("stalls")) pause();
  unsigned long long count = users(device, (long[8]){0});
  return (count + (count && ++device->readings_in_use == 3 ? 2 : 0)) << 30;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory) {
  *memory = (nvmlMemory_t){.total = 16ull << 30, .used = memory_in_use(device)};
  return has_fault("unsupported") ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *utilisation) {
  *utilisation = (nvmlUtilization_t){.gpu = users(device, (long[8]){0}) ? 60 : 0, .memory = 7};
  return has_fault("unsupported") || device->instance ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
}

#ifndef ANCIENT
nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t *memory) {
  if (memory->version != nvmlMemory_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  if (has_fault("unsupported")) return NVML_ERROR_NOT_SUPPORTED;
  *memory = (nvmlMemory_v2_t){nvmlMemory_v2, .total = 16ull << 30, .reserved = 1 << 29, .used = memory_in_use(device)};
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device, unsigned long long *energy) {
  static uint64_t read[GPUS], nanojoules[GPUS];
  if (has_fault("unsupported") || device->instance) return NVML_ERROR_NOT_SUPPORTED;
  uint64_t now = nanos_on(CLOCK_MONOTONIC), *last = &read[device->gpu];
  nanojoules[device->gpu] += *last ? (now - *last) * (users(device, (long[8]){0}) ? 300 : 50) : 0;
  *last = now;
  *energy = 123456789 + nanojoules[device->gpu] / 1000000;
  return NVML_SUCCESS;
}

static nvmlReturn_t list_users(nvmlDevice_t device, bool renderers, unsigned *count, nvmlProcessInfo_v2_t *list) {
  long pids[8];
  unsigned room = *count;
  if (has_fault("unsupported")) return NVML_ERROR_NO_PERMISSION;
  *count = has_fault("hides_pids") || renderers != has_fault("renders") ? 0 : users(device, pids);
  if (*count > room) return NVML_ERROR_INSUFFICIENT_SIZE;
  for (unsigned i = 0; i < *count; i++)
    list[i] = (nvmlProcessInfo_v2_t){pids[i] + (has_fault("other_pids") ? 5000000 : 0), 1 << 30, ~0u, ~0u};
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v2(nvmlDevice_t device, unsigned *count, nvmlProcessInfo_v2_t *list) {
  return list_users(device, false, count, list);
}

nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses_v2(nvmlDevice_t device, unsigned *count,
                                                      nvmlProcessInfo_v2_t *list) {
  return list_users(device, true, count, list);
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned *current, unsigned *pending) {
  *current = *pending = has_fault("mig") && device->gpu == 0 ? NVML_DEVICE_MIG_ENABLE : NVML_DEVICE_MIG_DISABLE;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned *count) {
  *count = 7;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned index, nvmlDevice_t *instance) {
  if (index >= 2) return NVML_ERROR_NOT_FOUND;
  *instance = &instances[index];
  return NVML_SUCCESS;
}
#endif
