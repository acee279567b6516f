/* CUPTI's activity records. It fills our buffers, and hands them back on a thread of its own or in a flush. No lock is
   held here, since CUPTI calls us with its own. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "adapter.h"

enum {
  BUFFER_BYTES = 256 << 10, /* some 1,200 kernels */
  MOST_BUFFERS = 256,
  BATCH = 64,
  KEPT_NAMES = 61,
  NAMED_GRAPHS = 256,
};

static const uint32_t kinds[] = {RECORD_KERNEL, RECORD_COPY, RECORD_SET, RECORD_PEER_COPY, RECORD_GRAPH};

static unsigned lent;
static enum { TAKING, TAKING_LAST, IGNORING } stage;

/* ---- From records to intervals ---- */

/* CUPTI shares a name among the records of a kernel. It is kept for one buffer, within which its address is surely
   not used again. */
struct kept_name {
  const char *text;
  uint32_t number;
  enum goipm_gpu_work work;
};

/* NCCL's kernels are functions of C++ outside any namespace. */
static bool is_nccls(const char *name) {
  if (strncmp(name, "_Z", 2) == 0) name += 2 + strspn(name + 2, "0123456789");
  return strncmp(name, "nccl", 4) == 0;
}

static struct goipm_gpu_interval of_kernel(const struct kernel_record *record, struct kept_name names[KEPT_NAMES]) {
  const char *text = record->name ?: "(kernel without a name)";
  struct kept_name *name = &names[(uintptr_t)text % KEPT_NAMES];
  if (name->text != text)
    *name = (struct kept_name){text, goipm_gpu_name(text), is_nccls(text) ? GOIPM_GPU_COMMUNICATION : GOIPM_GPU_KERNEL};
  return (struct goipm_gpu_interval){record->start,  record->end,    0,         name->number,
                                     record->stream, record->device, name->work};
}

static enum goipm_gpu_work work_of(const struct copy_record *record) {
  if (record->kind == RECORD_SET) return GOIPM_GPU_SET;
  if (record->kind == RECORD_PEER_COPY || record->direction == PEER_TO_PEER) return GOIPM_GPU_TO_PEER;
  if (record->direction == HOST_TO_DEVICE || record->direction == HOST_TO_ARRAY) return GOIPM_GPU_TO_DEVICE;
  if (record->direction == DEVICE_TO_HOST || record->direction == ARRAY_TO_HOST) return GOIPM_GPU_TO_HOST;
  return GOIPM_GPU_ON_DEVICE;
}

static struct goipm_gpu_interval of_copy(const struct copy_record *record) {
  return (struct goipm_gpu_interval){record->start,  record->end,    record->bytes,  0,
                                     record->stream, record->device, work_of(record)};
}

/* A program may make a new graph in each step, and would leave no room for other names. */
static struct goipm_gpu_interval of_graph(const struct graph_record *record) {
  char text[32] = "later CUDA graphs";
  if (record->graph < NAMED_GRAPHS) snprintf(text, sizeof text, "CUDA graph %u", record->graph);
  return (struct goipm_gpu_interval){record->start,  record->end,    0, goipm_gpu_name(text), record->stream,
                                     record->device, GOIPM_GPU_GRAPH};
}

/* Returns whether the record is of a device's work. The interval's device is as CUDA numbers it. */
static bool translate(const void *record, struct kept_name names[KEPT_NAMES], struct goipm_gpu_interval *interval) {
  switch (*(const uint32_t *)record) {
    case RECORD_KERNEL:
      *interval = of_kernel(record, names);
      return true;
    case RECORD_COPY:
      *interval = of_copy(record);
      return ((const struct copy_record *)record)->direction != HOST_TO_HOST;
    case RECORD_SET:
    case RECORD_PEER_COPY:
      *interval = of_copy(record);
      return true;
    case RECORD_GRAPH:
      *interval = of_graph(record);
      return true;
  }
  return false;
}

/* CUPTI's clock is the time of day, which may be set, so it is compared with ours for each buffer. */
static bool read_clock(struct goipm_gpu_clock *clock) {
  for (int try = 0; try < 3; try++) {
    struct goipm_gpu_clock now = {.before = goipm_ticks()};
    if (cupti.timestamp(&now.nanos) != STATUS_OK) return false;
    now.after = goipm_ticks();
    if (try == 0 || now.after - now.before < clock->after - clock->before) *clock = now;
  }
  return true;
}

/* Returns how many records were of no use. */
static size_t hand_in(uint8_t *buffer, size_t filled) {
  struct kept_name names[KEPT_NAMES] = {0};
  struct goipm_gpu_interval batch[BATCH];
  struct goipm_gpu_clock clock;
  bool has_clock = read_clock(&clock);
  size_t count = 0, lost = 0;
  int status;
  for (uint32_t *record = NULL; (status = cupti.next_record(buffer, filled, &record)) == STATUS_OK;) {
    struct goipm_gpu_interval *interval = &batch[count];
    if (!translate(record, names, interval)) continue;
    if (!has_clock || !interval->start || interval->end < interval->start) { /* unfinished, or not timed */
      lost++;
      continue;
    }
    interval->device = device_numbered(interval->device);
    if (++count < BATCH) continue;
    goipm_gpu_intervals(batch, count, &clock);
    count = 0;
  }
  if (count) goipm_gpu_intervals(batch, count, &clock);
  return lost + (status != STATUS_NO_MORE);
}

/* ---- Buffers ---- */

/* An older CUPTI may crash if it is refused one. */
static void lend(uint8_t **buffer, size_t *size, size_t *most_records) {
  bool refused =
      cupti.version >= VERSION_THAT_TAKES_A_REFUSAL && __atomic_load_n(&lent, __ATOMIC_RELAXED) >= MOST_BUFFERS;
  *buffer = refused ? NULL : malloc(BUFFER_BYTES);
  *size = *buffer ? BUFFER_BYTES : 0;
  *most_records = 0;
  if (*buffer) __atomic_fetch_add(&lent, 1, __ATOMIC_RELAXED);
}

bool has_too_many_buffers(void) {
  return cupti.version < VERSION_THAT_TAKES_A_REFUSAL && __atomic_load_n(&lent, __ATOMIC_RELAXED) > MOST_BUFFERS;
}

static void count_dropped(size_t lost) {
  size_t dropped;
  if (cupti.dropped(NULL, 0, &dropped) == STATUS_OK) lost += dropped;
  if (lost) goipm_gpu_dropped(lost);
}

static void take_back(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t filled) {
  (void)context, (void)stream, (void)size;
  if (!buffer) return;
  int saved = errno, now = __atomic_load_n(&stage, __ATOMIC_RELAXED);
  if (now != IGNORING && filled && goipm_header) count_dropped(hand_in(buffer, filled));
  __atomic_fetch_sub(&lent, 1, __ATOMIC_RELAXED);
  if (now != TAKING_LAST) free(buffer); /* otherwise work that is still running may have its record there */
  errno = saved;
}

/* Where graphs cannot be recorded as wholes, CUPTI reports their kernels. */
int start_records(void) {
  int status = cupti.register_buffers(lend, take_back);
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds && status == STATUS_OK; i++) {
    int enabled = cupti.enable(kinds[i]);
    if (kinds[i] != RECORD_GRAPH) status = enabled;
  }
  return status;
}

void stop_records(void) {
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) cupti.disable(kinds[i]);
}

void take_last_records(void) {
  __atomic_store_n(&stage, TAKING_LAST, __ATOMIC_RELAXED);
  cupti.flush(FLUSH_ALL);
  count_dropped(0);
  __atomic_store_n(&stage, IGNORING, __ATOMIC_RELAXED);
}
