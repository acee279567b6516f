/* The part of OpenMP 5's tool interface that we use. GCC ships no omp-tools.h; the standard fixes these values. */
#ifndef GOIPM_OPENMP_OMPT_H
#define GOIPM_OPENMP_OMPT_H

#include "goipm.h"

typedef union {
  uint64_t value;
  void *ptr;
} ompt_data_t;

typedef void (*ompt_callback_t)(void);
typedef ompt_callback_t (*ompt_function_lookup_t)(const char *name);
typedef int (*ompt_set_callback_t)(int event, ompt_callback_t callback);

typedef struct {
  int (*initialize)(ompt_function_lookup_t lookup, int device, ompt_data_t *tool);
  void (*finalize)(ompt_data_t *tool);
  ompt_data_t tool;
} ompt_start_tool_result_t;

enum {
  ompt_callback_parallel_begin = 3,
  ompt_callback_parallel_end = 4,
  ompt_callback_task_create = 5,
  ompt_callback_task_schedule = 6,
  ompt_callback_implicit_task = 7,
  ompt_callback_sync_region_wait = 16,
  ompt_callback_mutex_acquire = 26,
  ompt_callback_mutex_acquired = 27,
};

enum { ompt_set_always = 5 };
enum { ompt_scope_begin = 1 };
enum { ompt_parallel_league = 0x40000000 };
enum { ompt_task_initial = 0x1, ompt_task_taskwait = 0x10 };
enum { ompt_task_early_fulfill = 5, ompt_task_late_fulfill = 6, ompt_taskwait_complete = 8 };
enum { ompt_mutex_lock = 1, ompt_mutex_nest_lock = 3, ompt_mutex_critical = 5 };
enum { ompt_sync_region_barrier_explicit = 3, ompt_sync_region_taskwait = 5, ompt_sync_region_taskgroup = 6 };

/* Tells the tool which function the calling thread's next region runs. */
void goipm_omp_announce(const void *function, const void *caller);

#endif
