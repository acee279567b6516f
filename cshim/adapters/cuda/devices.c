/* CUDA numbers a process's visible devices in an order of its own. The UUID is what all processes and NVML agree on. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "adapter.h"
#include "goipm_uuid.h"

enum { MOST_DEVICES = 64, LONGEST = 96 };

static int numbers[MOST_DEVICES]; /* goipm's, plus 1 */

static int (*get)(int *device, int ordinal);
static int (*get_name)(char *name, int size, int device);
static int (*uuid_of_gpu)(uint8_t *uuid, int device);
static int (*uuid_of_instance)(uint8_t *uuid, int device); /* the same without MIG */

void find_driver(void) {
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver) {
    get = dlsym(driver, "cuDeviceGet");
    get_name = dlsym(driver, "cuDeviceGetName");
    uuid_of_gpu = dlsym(driver, "cuDeviceGetUuid");
    uuid_of_instance = dlsym(driver, "cuDeviceGetUuid_v2");
  }
  dlerror();
}

static bool identify(uint32_t ordinal, char id[LONGEST], char name[LONGEST]) {
  uint8_t own[UUID_BYTES], whole[UUID_BYTES];
  int device;
  if (!get || !uuid_of_instance || get(&device, ordinal) != 0 || uuid_of_instance(own, device) != 0) return false;
  if (!get_name || get_name(name, LONGEST - 1, device) != 0) name[0] = '\0';
  goipm_spell_uuid(
      id, uuid_of_gpu && uuid_of_gpu(whole, device) == 0 && memcmp(own, whole, UUID_BYTES) != 0 ? "MIG" : "GPU", own);
  return true;
}

static int keep(uint32_t ordinal, const char *id, const char *name) {
  int number = goipm_gpu_device(id, name, -1);
  __atomic_store_n(&numbers[ordinal], number + 1, __ATOMIC_RELAXED);
  return number;
}

/* Here the driver may be called, which it may not while CUPTI hands back a buffer. */
void note_context(void *context) {
  uint32_t ordinal;
  char id[LONGEST], name[LONGEST] = "";
  if (cupti.device_of(context, &ordinal) == STATUS_OK && ordinal < MOST_DEVICES && identify(ordinal, id, name))
    goipm_gpu_use(keep(ordinal, id, name));
}

int device_numbered(uint32_t ordinal) {
  if (ordinal >= MOST_DEVICES) return GOIPM_GPU_NO_DEVICE;
  int known = __atomic_load_n(&numbers[ordinal], __ATOMIC_RELAXED);
  if (known) return known - 1;
  char id[LONGEST]; /* one that no other rank can be taken to share */
  snprintf(id, sizeof id, "CUDA device %u of process %d", ordinal, getpid());
  return keep(ordinal, id, "");
}
