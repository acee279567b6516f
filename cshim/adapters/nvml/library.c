/* Opens NVML and lists its devices. */
#include "library.h"

#include <dlfcn.h>
#include <stdio.h>

#include "goipm_hooks.h"

struct nvml nvml;

static int missing(void) { return NVML_NO_FUNCTION; }

static void *find(void *library, const char *name) { return dlsym(library, name) ?: (void *)missing; }

int nvml_start(void) {
  void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  if (!library) return NVML_NO_DRIVER;
  nvml = (struct nvml){
      .init = find(library, "nvmlInit_v2"),
      .count = find(library, "nvmlDeviceGetCount_v2"),
      .device = find(library, "nvmlDeviceGetHandleByIndex_v2"),
      .uuid = find(library, "nvmlDeviceGetUUID"),
      .name = find(library, "nvmlDeviceGetName"),
      .minor = find(library, "nvmlDeviceGetMinorNumber"),
      .mig_mode = find(library, "nvmlDeviceGetMigMode"),
      .most_instances = find(library, "nvmlDeviceGetMaxMigDeviceCount"),
      .instance = find(library, "nvmlDeviceGetMigDeviceHandleByIndex"),
      .utilisation = find(library, "nvmlDeviceGetUtilizationRates"),
      .memory = find(library, "nvmlDeviceGetMemoryInfo_v2"),
      .old_memory = find(library, "nvmlDeviceGetMemoryInfo"),
      .energy = find(library, "nvmlDeviceGetTotalEnergyConsumption"),
      /* Not _v3, whose records some drivers of release 535 made longer. */
      .processes = find(library, "nvmlDeviceGetComputeRunningProcesses_v2"),
      .renderers = find(library, "nvmlDeviceGetGraphicsRunningProcesses_v2"),
      .mps_clients = find(library, "nvmlDeviceGetMPSComputeRunningProcesses_v2"),
  };
  return nvml.init();
}

static bool describe(struct goipm_nvml_device *device, void *handle, void *gpu, unsigned index) {
  unsigned minor;
  *device = (struct goipm_nvml_device){.index = index, .is_instance = handle != gpu};
  device->minor = nvml.minor(gpu, &minor) == NVML_OK ? (int)minor : -1;
  if (nvml.name(handle, device->name, GOIPM_NVML_TEXT - 1) != NVML_OK) device->name[0] = '\0';
  return nvml.uuid(handle, device->uuid, GOIPM_NVML_TEXT - 1) == NVML_OK;
}

unsigned nvml_list(struct goipm_nvml_device devices[GOIPM_NVML_DEVICES], void *handles[GOIPM_NVML_DEVICES]) {
  unsigned gpus, found = 0;
  if (nvml.count(&gpus) != NVML_OK) return 0;
  for (unsigned index = 0; index < gpus; index++) {
    void *gpu;
    unsigned mode, pending, parts = 1;
    if (nvml.device(index, &gpu) != NVML_OK) continue;
    bool divided = nvml.mig_mode(gpu, &mode, &pending) == NVML_OK && mode == NVML_MIG_ON;
    if (divided && nvml.most_instances(gpu, &parts) != NVML_OK) continue;
    for (unsigned part = 0; part < parts && found < GOIPM_NVML_DEVICES; part++) {
      handles[found] = gpu;
      if (divided && nvml.instance(gpu, part, &handles[found]) != NVML_OK) continue;
      found += describe(&devices[found], handles[found], gpu, index);
    }
  }
  return found;
}

GOIPM_API goipm_adapter_check goipm_check_nvml;

enum goipm_verdict goipm_check_nvml(char *line, size_t size) {
  static struct goipm_nvml_device devices[GOIPM_NVML_DEVICES];
  void *handles[GOIPM_NVML_DEVICES];
  int status = nvml_start();
  if (status != NVML_OK && status != NVML_NO_DRIVER) {
    snprintf(line, size, "nvmlInit fails with error %d; nvidia-smi may say why", status);
    return GOIPM_ADAPTER_UNFIT;
  }
  unsigned count = status == NVML_OK ? nvml_list(devices, handles) : 0;
  if (!count) {
    snprintf(line, size, "no NVIDIA %s", status == NVML_OK ? "device may be used here" : "driver");
    return GOIPM_ADAPTER_NOT_NEEDED;
  }
  snprintf(line, size, "%u device%s, the first of them %s", count, count == 1 ? "" : "s", devices->name);
  return GOIPM_ADAPTER_WORKS;
}
