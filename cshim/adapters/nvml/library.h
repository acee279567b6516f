/* What we use of NVML. test/programs/nvidia/layouts.c compares it with NVIDIA's header. */
#ifndef GOIPM_NVML_LIBRARY_H
#define GOIPM_NVML_LIBRARY_H

#include "goipm_nvidia.h"

enum { NVML_OK = 0, NVML_NO_DRIVER = 9, NVML_NO_FUNCTION = 13, NVML_MIG_ON = 1, NVML_MEMORY_VERSION = 2 << 24 | 40 };

struct nvml_utilisation {
  unsigned kernels, memory; /* percent */
};

struct nvml_memory {
  unsigned version;
  unsigned long long total, reserved, free, used;
};

/* Its used bytes include those that the driver reserves. */
struct nvml_old_memory {
  unsigned long long total, free, used;
};

struct nvml_process {
  unsigned pid;
  unsigned long long memory;
  unsigned gpu_instance, compute_instance;
};

/* After nvml_start has succeeded, the functions that the library lacks are there too, and fail. */
struct nvml {
  int (*init)(void);
  int (*count)(unsigned *count);
  int (*device)(unsigned index, void **device);
  int (*uuid)(void *device, char *text, unsigned size);
  int (*name)(void *device, char *text, unsigned size);
  int (*minor)(void *device, unsigned *minor);
  int (*mig_mode)(void *device, unsigned *current, unsigned *pending);
  int (*most_instances)(void *device, unsigned *count);
  int (*instance)(void *device, unsigned index, void **instance);
  int (*utilisation)(void *device, struct nvml_utilisation *utilisation);
  int (*memory)(void *device, struct nvml_memory *memory);
  int (*old_memory)(void *device, struct nvml_old_memory *memory);
  int (*energy)(void *device, unsigned long long *millijoules);
  int (*processes)(void *device, unsigned *count, struct nvml_process *processes);
  int (*renderers)(void *device, unsigned *count, struct nvml_process *processes);
  int (*mps_clients)(void *device, unsigned *count, struct nvml_process *processes);
};

extern struct nvml nvml;

/* Returns NVML's status; NVML_NO_DRIVER also where the library is missing. */
int nvml_start(void);

/* Finds the devices that this process may use, and returns how many. */
unsigned nvml_list(struct goipm_nvml_device devices[GOIPM_NVML_DEVICES], void *handles[GOIPM_NVML_DEVICES]);

#endif
