/* The GPU module's sections that C writes. internal/record/gpustate is generated from it.
   Any change of layout needs a new GOIPM_STATE_VERSION. */
#ifndef GOIPM_GPU_STATE_H
#define GOIPM_GPU_STATE_H

#include "goipm_gpu.h"

enum goipm_gpu_section {
  GOIPM_GPU_CATALOGUE = GOIPM_SECTION_GPU, /* only in a process with some sign of a GPU */
  GOIPM_GPU_NAMES,                         /* this and the rest only once an adapter times a runtime */
  GOIPM_GPU_QUEUE,
  GOIPM_GPU_LEDGER, /* the core's own */
  GOIPM_GPU_TRACK,  /* likewise */
};

enum {
  GOIPM_GPU_DEVICES = 64,
  GOIPM_GPU_RUNTIMES = 8,
  GOIPM_GPU_MOST_NAMES = 4096,
  GOIPM_GPU_NAME_BYTES = 1 << 20,
  GOIPM_GPU_RECORDS = 4096,
  GOIPM_GPU_THREADS = 128, /* the slots whose call in progress can be seen */
  GOIPM_GPU_FILE_SPANS = 64,
};

enum goipm_gpu_device_fact { GOIPM_GPU_ALLOCATED = 1, GOIPM_GPU_USED = 2, GOIPM_GPU_USE_UNKNOWN = 4 };

struct goipm_gpu_known_device {
  uint8_t id[96], name[96]; /* padded with zeros, as all text here */
  int32_t index;
  uint32_t facts;
  double watched, utilisation, joules; /* as in struct goipm_gpu_summary */
  uint64_t peak, capacity;
};

enum goipm_gpu_runtime_fact { GOIPM_GPU_ATTACHED = 1, GOIPM_GPU_UNSEEN = 2, GOIPM_GPU_OFF = 4 };

struct goipm_gpu_runtime {
  uint8_t name[28];
  uint32_t facts;
  uint8_t reason[352];
};

struct goipm_gpu_catalogue {
  uint32_t mode;
  uint32_t known; /* devices */
  uint64_t dropped;
  struct goipm_gpu_runtime runtimes[GOIPM_GPU_RUNTIMES];
  struct goipm_gpu_known_device devices[GOIPM_GPU_DEVICES];
};

/* Name n is the text from ends[n - 1] to ends[n]. */
struct goipm_gpu_names {
  uint32_t last;
  uint32_t ends[GOIPM_GPU_MOST_NAMES];
  uint8_t text[GOIPM_GPU_NAME_BYTES];
};

/* A kind below GOIPM_GPU_CALLS is a goipm_gpu_work, whose times are on the device's clock. */
enum goipm_gpu_record_kind {
  GOIPM_GPU_CALLS = 16, /* plus a goipm_gpu_call_kind */
  GOIPM_GPU_FILES = 32, /* file calls of the main thread */
  GOIPM_GPU_CLOCK,      /* the device's clock read bytes nanoseconds between start and end */
  GOIPM_GPU_NOW,        /* CLOCK_MONOTONIC read bytes nanoseconds at end */
};

struct goipm_gpu_record {
  uint64_t start, end;
  uint64_t bytes;
  uint64_t site;     /* as an event's */
  uint64_t excluded; /* ticks between start and end that were spent otherwise */
  uint32_t place;    /* a device's stream, or a thread's slot */
  uint16_t name;
  uint16_t region;
  uint8_t kind;
  uint8_t device;
  uint8_t padding[14];
};

/* Record n lies at n % GOIPM_GPU_RECORDS. */
struct goipm_gpu_queue {
  uint64_t head;   /* records so far */
  uint64_t tail;   /* those that the core has done with */
  uint64_t due;    /* the tick from which the core wants the rest, however few */
  uint64_t filled; /* of files */
  uint64_t padding[4];
  struct goipm_gpu_record current[GOIPM_GPU_THREADS];  /* by slot; the start is 0 outside a call */
  struct goipm_gpu_record files[GOIPM_GPU_FILE_SPANS]; /* since the main thread's last call of a runtime */
  struct goipm_gpu_record records[GOIPM_GPU_RECORDS];
};

#endif
