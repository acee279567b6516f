/* The devices and runtimes that the process has met. A program may choose its device before the profiler starts, so
   they lie in static memory until there is a state file. */
#include <string.h>

#include "gpu.h"

static struct goipm_gpu_catalogue early;
static struct goipm_gpu_catalogue *section;
static bool has_any;

/* Needs the lock. */
static struct goipm_gpu_catalogue *catalogue(void) {
  const struct goipm_header *header = goipm_header;
  if (!section && header && header->modules & GOIPM_MODULE_GPU) {
    early.mode = goipm_gpu_mode();
    if ((section = goipm_state_add(GOIPM_GPU_CATALOGUE, 0, sizeof *section))) *section = early;
  }
  __atomic_store_n(&has_any, true, __ATOMIC_RELAXED);
  return section ?: &early;
}

void goipm_gpu_open_catalogue(void) {
  if (!__atomic_load_n(&has_any, __ATOMIC_RELAXED)) return;
  struct gpu_turn turn = goipm_gpu_lock();
  catalogue()->dropped = 0;
  goipm_gpu_unlock(turn);
}

static void put_text(uint8_t *field, size_t size, const char *text) {
  memset(field, 0, size);
  if (text) memcpy(field, text, strnlen(text, size - 1));
}

static bool has_text(const uint8_t *field, size_t size, const char *text) {
  return strncmp((const char *)field, text, size - 1) == 0;
}

/* ---- Runtimes ---- */

/* Says whether the fact is new. */
static bool note_runtime(const char *name, enum goipm_gpu_runtime_fact fact, const char *reason) {
  bool is_new = false;
  struct gpu_turn turn = goipm_gpu_lock();
  struct goipm_gpu_runtime *runtime = catalogue()->runtimes, *end = runtime + GOIPM_GPU_RUNTIMES;
  while (runtime < end && runtime->facts && !has_text(runtime->name, sizeof runtime->name, name)) runtime++;
  if (runtime < end && !(runtime->facts & fact)) {
    is_new = true;
    put_text(runtime->name, sizeof runtime->name, name);
    if (reason && !(runtime->facts & GOIPM_GPU_OFF)) put_text(runtime->reason, sizeof runtime->reason, reason);
    runtime->facts |= fact;
  }
  goipm_gpu_unlock(turn);
  return is_new;
}

void goipm_gpu_note_attached(const char *runtime) { note_runtime(runtime, GOIPM_GPU_ATTACHED, NULL); }

void goipm_gpu_unseen(const char *runtime, const char *reason) { note_runtime(runtime, GOIPM_GPU_UNSEEN, reason); }

void goipm_gpu_off(const char *runtime, const char *reason) {
  if (note_runtime(runtime, GOIPM_GPU_OFF, reason)) goipm_say("%s is not measured: %s", runtime, reason);
  struct goipm_gpu_queue *queue = gpu_queue();
  for (int slot = 0; queue && slot < GOIPM_GPU_THREADS; slot++) /* the ends of calls in progress may never be told */
    __atomic_store_n(&queue->current[slot].start, 0, __ATOMIC_RELAXED);
}

void goipm_gpu_dropped(uint64_t records) {
  if (!records || !goipm_header) return;
  struct gpu_turn turn = goipm_gpu_lock();
  catalogue()->dropped += records;
  goipm_gpu_unlock(turn);
}

/* ---- Devices ---- */

int goipm_gpu_device(const char *id, const char *name, int index) {
  if (!id) return GOIPM_GPU_NO_DEVICE;
  struct gpu_turn turn = goipm_gpu_lock();
  struct goipm_gpu_catalogue *all = catalogue();
  uint32_t number = 0;
  while (number < all->known && !has_text(all->devices[number].id, sizeof all->devices->id, id)) number++;
  if (number < GOIPM_GPU_DEVICES) {
    struct goipm_gpu_known_device *device = &all->devices[number];
    if (number == all->known) put_text(device->id, sizeof device->id, id);
    if (!device->name[0]) put_text(device->name, sizeof device->name, name);
    if (number == all->known || index >= 0) device->index = index;
    if (number == all->known) __atomic_store_n(&all->known, number + 1, __ATOMIC_RELEASE);
  }
  goipm_gpu_unlock(turn);
  return number < GOIPM_GPU_DEVICES ? (int)number : GOIPM_GPU_NO_DEVICE;
}

void goipm_gpu_use(int device) {
  if ((unsigned)device >= GOIPM_GPU_DEVICES) return;
  struct gpu_turn turn = goipm_gpu_lock();
  catalogue()->devices[device].facts |= GOIPM_GPU_USED;
  goipm_gpu_unlock(turn);
}

void goipm_gpu_summarise(int number, const struct goipm_gpu_summary *summary) {
  if ((unsigned)number >= GOIPM_GPU_DEVICES) return;
  struct gpu_turn turn = goipm_gpu_lock();
  struct goipm_gpu_known_device *device = &catalogue()->devices[number];
  device->facts = (device->facts & GOIPM_GPU_USED) | (summary->allocated ? GOIPM_GPU_ALLOCATED : 0) |
                  (summary->use_unknown ? GOIPM_GPU_USE_UNKNOWN : 0);
  device->watched = summary->watched;
  device->utilisation = summary->utilisation;
  device->joules = summary->joules;
  device->peak = summary->peak_memory;
  device->capacity = summary->total_memory;
  goipm_gpu_unlock(turn);
}
