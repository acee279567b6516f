/* The OpenCL adapter, a layer of the ICD loader. It switches profiling on in each queue, keeps an event of each
   command, and hides both from the application. It never waits for a device or flushes a queue. */
#ifndef GOIPM_OPENCL_ADAPTER_H
#define GOIPM_OPENCL_ADAPTER_H

#include <pthread.h>

#include "abi.h"
#include "goipm_gpu.h"

#pragma GCC visibility push(hidden)

/* ---- The layer (layer.c) ---- */

struct functions {
#define X(place, result, name, ...) result (*name)(__VA_ARGS__);
  OPENCL_FUNCTIONS(X)
#undef X
};

/* What lies below us. All NULL until a loader has taken the layer. */
extern struct functions next;

/* For all tables of the adapter. The runtime is never called under it: that calls the application back, under locks of
   its own, and the application then calls us. */
extern pthread_mutex_t lock;

/* Each file enters the functions that it stands in for. */
void wrap_calls(struct functions *layer);
void wrap_queues(struct functions *layer);
void wrap_commands(struct functions *layer);

/* Tells the profiler that OpenCL is in use, once. To look for devices, as hwloc does in every MPI, is no use. */
void attach(void);

/* Does so too, once a queue has been made. */
void expect_commands(void);

/* Of commands that an extension may have enqueued past us (calls.c). */
void warn_of_extensions(void);

/* Answers a query with a value of ours. */
cl_int answer(const void *ours, size_t our_size, size_t room, void *value, size_t *size);

#define NAME(text)                    \
  ({                                  \
    static uint32_t kept;             \
    goipm_gpu_kept_name(&kept, text); \
  })

/* The result of a call of the runtime, which counts as one of that kind. */
#define COUNTED(kind, function, ...)                  \
  ({                                                  \
    goipm_gpu_begin(NAME(#function), kind);           \
    __auto_type counted = next.function(__VA_ARGS__); \
    goipm_gpu_end(0);                                 \
    counted;                                          \
  })

static inline size_t place_of(const void *handle, int bits) {
  return (uintptr_t)handle * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

/* ---- Devices (devices.c) ---- */

/* The profiler's number for it. */
int number_of_device(cl_device_id device);

/* ---- Commands in flight (flight.c) ---- */

struct command {
  struct command *later;
  cl_event event;         /* we hold a reference */
  uint64_t before, after; /* the ticks around the call that enqueued it */
  struct goipm_gpu_interval interval;
};

/* Those of one queue, oldest first. */
struct flight {
  struct command *first, *last;
  size_t count;
  size_t due, overdue;  /* the counts at which a launch looks at the oldest, and at all */
  struct flight *other; /* in the list of those that have commands */
  bool listed;
};

enum reach {
  OLDEST, /* until a few have not ended */
  ALL,
  ALL_AND_FAILED, /* which takes a query at which some runtimes flush the queue */
};

/* Under the lock. Takes a copy, and false if there is no room. */
bool add_command(struct flight *flight, const struct command *command);

/* Hands in what has ended, and lets go of it. */
void collect(struct flight *flight, enum reach reach);
void collect_everywhere(enum reach reach);

/* Lets go of the rest too, so that nothing of ours keeps a queue or its context alive. */
void leave_to_runtime(struct flight *flight);

bool is_held(cl_event event);

/* Those that have not ended, less those that are known to have been enqueued after that time. */
size_t commands_in_flight_since(uint64_t ticks);

/* In a forked child, where they will never end. */
void forget_commands(void);

/* ---- Queues (queues.c) ---- */

/* Under the lock. Gives the interval its device and stream. NULL if the queue's commands cannot be timed. */
struct flight *flight_of(cl_command_queue queue, struct goipm_gpu_interval *interval);

/* Stands in for the function of cl_khr_create_command_queue, which no dispatch table has. */
cl_command_queue create_queue_khr(cl_context context, cl_device_id device, const cl_ulong *properties, cl_int *error);

/* ---- What a command works on (objects.c) ---- */

uint32_t name_of_kernel(cl_kernel kernel);
void forget_kernel(cl_kernel kernel);

/* written: the bytes that go back to the device when it is unmapped. */
void note_mapping(const void *address, uint64_t written);
bool take_mapping(const void *address, uint64_t *written);

void note_shared(const void *address, size_t size);
void forget_shared(const void *address);

/* The size of the allocation of shared virtual memory that holds the address, or 0. */
size_t size_of_shared(const void *address);

#pragma GCC visibility pop

#endif
