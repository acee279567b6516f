/* What an adapter for a GPU's runtime calls. It names no vendor; cshim/gpu has the definitions, in libgoipm.so.

   Any thread may call any of this at any time: before the profiler has started, after its end, and in a forked child.
   Calls and intervals outside the window are dropped; devices, names and notes are kept for it. Nothing
   here changes errno or calls a GPU's runtime, and nothing is for signal handlers. */
#ifndef GOIPM_GPU_H
#define GOIPM_GPU_H

#include "goipm.h"

/* ---- The setting ---- */

enum goipm_gpu_mode { GOIPM_GPU_NONE, GOIPM_GPU_SUMMARY, GOIPM_GPU_KERNELS };

/* From IPM_GPU and IPM_MODULES. It only reads the environment, so a constructor may ask. */
GOIPM_API enum goipm_gpu_mode goipm_gpu_mode(void);

/* ---- Adapters ---- */

/* Any function may be NULL. Both run with goipm_local.inside set, so their calls are not the application's. */
struct goipm_gpu_adapter {
  /* It reports the calls and intervals of this runtime, such as "CUDA" or "OpenCL"; NULL if it only summarises. */
  const char *runtime;
  void (*open)(void);  /* the window has opened, perhaps anew. Not called for one that is open already */
  void (*flush)(void); /* it is about to close: hand in what has ended, without waiting for a device */
};

/* Once for each adapter, when it is sure to work. The struct must last. */
GOIPM_API void goipm_gpu_attach(const struct goipm_gpu_adapter *adapter);

/* Starts a detached thread of the profiler's own, with the caller's signal mask and a stack of 8 MB. */
GOIPM_API void goipm_gpu_thread(void *(*function)(void *));

/* The process uses this runtime, and no adapter sees it, so waiting for it is not measured. The reason is in lower case
   and names the remedy. The first for each runtime is kept, and it is void if that runtime's adapter ever attaches. */
GOIPM_API void goipm_gpu_unseen(const char *runtime, const char *reason);

/* An adapter, attached or not, gives up for good. This says so in one line, and counts as unseen. */
GOIPM_API void goipm_gpu_off(const char *runtime, const char *reason);

/* So many device intervals were lost before they reached us. */
GOIPM_API void goipm_gpu_dropped(uint64_t records);

/* ---- Devices ---- */

enum { GOIPM_GPU_NO_DEVICE = -1 };

/* Returns a device's number; GOIPM_GPU_NO_DEVICE if there are too many, which all functions accept. id is the same in
   all processes of a host and for all adapters, such as "GPU-" and a UUID. The same id gives the same number. index is
   the host's number for it, or -1. */
GOIPM_API int goipm_gpu_device(const char *id, const char *name, int index);

/* The process has a context or a queue on it. An interval implies this. */
GOIPM_API void goipm_gpu_use(int device);

/* What a watcher of the whole device has seen within the window, whoever used it. A figure that is not known is 0. */
struct goipm_gpu_summary {
  bool allocated;              /* it was given to the job, and is not merely there */
  bool use_unknown;            /* the process may have used it, although nobody has called goipm_gpu_use */
  double watched, utilisation; /* seconds, and the share of them in which some kernel ran */
  double joules;
  uint64_t peak_memory, total_memory;
};

/* A later one replaces an earlier one. */
GOIPM_API void goipm_gpu_summarise(int device, const struct goipm_gpu_summary *summary);

/* ---- Names ---- */

/* Returns the number that stands for the name of a kernel, as mangled as it comes, or of a call. It copies the text,
   and takes a lock and a hash, so keep the number where that is easy. 0 stands for NULL, and for all without room. */
GOIPM_API uint32_t goipm_gpu_name(const char *name);

/* The same for a name that never changes. kept starts as 0. */
GOIPM_INLINE uint32_t goipm_gpu_kept_name(uint32_t *kept, const char *name) {
  uint32_t number = __atomic_load_n(kept, __ATOMIC_RELAXED);
  if (goipm_unlikely(!number)) __atomic_store_n(kept, number = goipm_gpu_name(name), __ATOMIC_RELAXED);
  return number;
}

/* ---- The host's calls ---- */

enum goipm_gpu_call_kind {
  GOIPM_GPU_OTHER_CALL, /* allocates, compiles, queries */
  GOIPM_GPU_LAUNCH,     /* hands the device a kernel, a copy or a graph, and does not wait for it */
  GOIPM_GPU_WAIT,       /* synchronises, or copies and blocks */
  GOIPM_GPU_COLLECTIVE, /* of NCCL or the like, its sends and receives too */
};

/* Around a call into the runtime, in pairs on one thread, also for nested ones. Only the outermost counts, and none
   inside MPI. Its path is that of goipm_gpu_begin's caller, less our frames and the runtime's. bytes are those of a
   collective, else 0. Both return the tick. */
GOIPM_API uint64_t goipm_gpu_begin(uint32_t name, enum goipm_gpu_call_kind kind);
GOIPM_API uint64_t goipm_gpu_end(uint64_t bytes);

/* ---- What the devices did ---- */

enum goipm_gpu_work {
  GOIPM_GPU_KERNEL,
  GOIPM_GPU_GRAPH,         /* as a whole, where its kernels are not reported */
  GOIPM_GPU_COMMUNICATION, /* a kernel of NCCL or the like */
  GOIPM_GPU_TO_DEVICE,
  GOIPM_GPU_TO_HOST,
  GOIPM_GPU_ON_DEVICE,
  GOIPM_GPU_TO_PEER,
  GOIPM_GPU_SET,
};

struct goipm_gpu_interval {
  uint64_t start, end; /* nanoseconds on the device's clock */
  uint64_t bytes;
  uint32_t name;   /* of a kernel or a graph */
  uint32_t stream; /* any number that tells the device's streams or queues apart */
  int32_t device;
  enum goipm_gpu_work work;
};

/* The devices' clock read so many nanoseconds at some time between two ticks: around a query of that clock, say, or
   around the call that gave a command the time of its queueing. */
struct goipm_gpu_clock {
  uint64_t nanos, before, after;
};

/* They may come late and in any order, though those that are many thousands late are placed less exactly. clock holds
   for the devices of these intervals; NULL keeps what was last said, which at first is CLOCK_MONOTONIC. */
GOIPM_API void goipm_gpu_intervals(const struct goipm_gpu_interval *intervals, size_t count,
                                   const struct goipm_gpu_clock *clock);

#endif
