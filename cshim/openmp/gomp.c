/* GCC's libgomp, which has no OMPT, through its entry points. exports.S gives these functions their names. */
#include "account.h"
#include "binding.h"
#include "ompt.h"

#define CALLER __builtin_return_address(0)
#define REAL(name, runtime, code) ((__typeof__(goipm_##name) *)goipm_omp_entry(runtime, GOIPM_OMP_##name, code))

typedef void outlined(void *data);

/* ---- Regions ---- */

static void join(struct goipm_omp_team *team) {
  int (*number)(void) = goipm_omp_entry(team->runtime, GOIPM_OMP_omp_get_thread_num, team->function);
  int (*size)(void) = goipm_omp_entry(team->runtime, GOIPM_OMP_omp_get_num_threads, team->function);
  goipm_omp_local.runtime = team->runtime;
  uint32_t mine = (uint32_t)number();
  goipm_omp_join(team, mine, mine ? 0 : (uint32_t)size()); /* for a worker, asking would be a cache miss */
}

static void enter_last_barrier(void) {
  const struct goipm_omp_cell *cell = goipm_omp_local.cell;
  if (cell && cell->size > 1) goipm_omp_switch(GOIPM_OMP_IMPLICIT_BARRIER);
}

/* The thread stays in the region afterwards, since the last barrier may give it tasks. */
static void run_share(void *argument) {
  struct goipm_omp_team *team = argument;
  join(team);
  team->function(team->data);
  enter_last_barrier();
}

/* Begins a region and, if it is measured, puts run_share in the place of its function. */
GOIPM_INLINE struct goipm_omp_team *begin(struct goipm_omp_runtime *runtime, outlined **function, void **data,
                                          const void *caller) {
  if (runtime->is_llvm) {
    goipm_omp_announce(*function, caller);
    return NULL;
  }
  struct goipm_omp_team *team = goipm_omp_begin((uintptr_t)*function, (uintptr_t)caller, GOIPM_OMP_GCC);
  if (!team) return NULL;
  if (team->function != *function) team->function = *function;
  if (team->data != *data) team->data = *data;
  if (team->runtime != runtime) team->runtime = runtime;
  *function = run_share;
  *data = team;
  return team;
}

GOIPM_INLINE void end(const struct goipm_omp_runtime *runtime) {
  if (!runtime->is_llvm) goipm_omp_end();
}

#define LIST(...) __VA_ARGS__

#define REGION(name, parameters, arguments)                            \
  void goipm_##name(outlined *function, void *data, LIST parameters) { \
    struct goipm_omp_runtime *runtime = goipm_omp_runtime(function);   \
    __typeof__(goipm_##name) *real = REAL(name, runtime, function);    \
    begin(runtime, &function, &data, CALLER);                          \
    real(function, data, LIST arguments);                              \
    end(runtime);                                                      \
  }

/* Before GCC 4.9, the program itself called the function between this and GOMP_parallel_end. */
#define REGION_START(name, parameters, arguments)                           \
  void goipm_##name(outlined *function, void *data, LIST parameters) {      \
    struct goipm_omp_runtime *runtime = goipm_omp_runtime(function);        \
    __typeof__(goipm_##name) *real = REAL(name, runtime, function);         \
    struct goipm_omp_team *team = begin(runtime, &function, &data, CALLER); \
    real(function, data, LIST arguments);                                   \
    if (team) join(team);                                                   \
  }

#define LOOP unsigned threads, long first, long last, long step
#define OF_LOOP threads, first, last, step
#define CHUNKED(name) REGION(name, (LOOP, long chunk, unsigned flags), (OF_LOOP, chunk, flags))
#define AT_RUNTIME(name) REGION(name, (LOOP, unsigned flags), (OF_LOOP, flags))

REGION(GOMP_parallel, (unsigned threads, unsigned flags), (threads, flags))
REGION(GOMP_parallel_sections, (unsigned threads, unsigned count, unsigned flags), (threads, count, flags))
CHUNKED(GOMP_parallel_loop_static)
CHUNKED(GOMP_parallel_loop_dynamic)
CHUNKED(GOMP_parallel_loop_guided)
CHUNKED(GOMP_parallel_loop_nonmonotonic_dynamic)
CHUNKED(GOMP_parallel_loop_nonmonotonic_guided)
AT_RUNTIME(GOMP_parallel_loop_runtime)
AT_RUNTIME(GOMP_parallel_loop_nonmonotonic_runtime)
AT_RUNTIME(GOMP_parallel_loop_maybe_nonmonotonic_runtime)
REGION_START(GOMP_parallel_start, (unsigned threads), (threads))
REGION_START(GOMP_parallel_sections_start, (unsigned threads, unsigned count), (threads, count))
REGION_START(GOMP_parallel_loop_static_start, (LOOP, long chunk), (OF_LOOP, chunk))
REGION_START(GOMP_parallel_loop_dynamic_start, (LOOP, long chunk), (OF_LOOP, chunk))
REGION_START(GOMP_parallel_loop_guided_start, (LOOP, long chunk), (OF_LOOP, chunk))
REGION_START(GOMP_parallel_loop_runtime_start, (LOOP), (OF_LOOP))

void goipm_GOMP_parallel_end(void) {
  struct goipm_omp_runtime *runtime = goipm_omp_runtime(CALLER);
  if (!runtime->is_llvm && !goipm_omp_local.skipped) enter_last_barrier();
  REAL(GOMP_parallel_end, runtime, CALLER)();
  end(runtime);
}

unsigned goipm_GOMP_parallel_reductions(outlined *function, void *data, unsigned threads, unsigned flags) {
  struct goipm_omp_runtime *runtime = goipm_omp_runtime(function);
  __typeof__(goipm_GOMP_parallel_reductions) *real = REAL(GOMP_parallel_reductions, runtime, function);
  struct goipm_omp_team *team = begin(runtime, &function, &data, CALLER);
  if (team) team->first_word = *(void **)team->data;
  unsigned size = real(function, data, threads, flags);
  end(runtime);
  return size;
}

/* ---- Waits ---- */

GOIPM_INLINE void *wait_in(struct goipm_omp_runtime *runtime, enum goipm_omp_entry entry,
                           enum goipm_omp_activity activity, void *argument, const void *caller) {
  void *(*real)(void *) = goipm_omp_entry(runtime, entry, caller);
  if (runtime->is_llvm) {
    goipm_omp_local.next_barrier_is_explicit = activity == GOIPM_OMP_EXPLICIT_BARRIER;
    return real(argument);
  }
  enum goipm_omp_activity before = goipm_omp_wait(activity);
  void *result = real(argument);
  goipm_omp_switch(before);
  return result;
}

#define WAIT(name, version, activity)                                                                    \
  void *goipm_##name(void *argument) {                                                                   \
    return wait_in(goipm_omp_runtime(CALLER), GOIPM_OMP_##name, GOIPM_OMP_##activity, argument, CALLER); \
  }

GOIPM_OMP_WAITS(WAIT)
/* Before release 17, GCC also ends single constructs and static loops with these, and nothing tells the two uses apart.
 */
WAIT(GOMP_barrier, , EXPLICIT_BARRIER)
WAIT(GOMP_barrier_cancel, , EXPLICIT_BARRIER)

enum { BARRIER_EXPLICIT = 2 }; /* 0 belongs to a region, and 1 to a worksharing construct */

#define BARRIER_OF_KIND(name)                                                                                          \
  void *goipm_##name(int kind) {                                                                                       \
    enum goipm_omp_activity wait = kind == BARRIER_EXPLICIT ? GOIPM_OMP_EXPLICIT_BARRIER : GOIPM_OMP_IMPLICIT_BARRIER; \
    return wait_in(goipm_omp_runtime(CALLER), GOIPM_OMP_##name, wait, (void *)(intptr_t)kind, CALLER);                 \
  }

BARRIER_OF_KIND(GOMP_barrier_ext)
BARRIER_OF_KIND(GOMP_barrier_cancel_ext)

/* The call that ends sections or a taskgroup may be a jump, which hides its caller, and the wrong runtime would
   crash. So it goes where the call before it went. */
enum { TASKGROUPS = 8 }; /* where more are nested, inner ones overwrite outer ones */
static __thread struct {
  struct goipm_omp_runtime *sections, *taskgroups[TASKGROUPS];
  unsigned depth;
} started __attribute__((tls_model("initial-exec")));

#define SECTION(name, parameters, arguments)                     \
  unsigned goipm_##name parameters {                             \
    started.sections = goipm_omp_runtime(CALLER);                \
    return REAL(name, started.sections, CALLER)(LIST arguments); \
  }

SECTION(GOMP_sections_start, (unsigned count), (count))
SECTION(GOMP_sections2_start, (unsigned count, void *reductions, void *memory), (count, reductions, memory))
SECTION(GOMP_sections_next, (void), ())

void goipm_GOMP_sections_end(void) {
  wait_in(started.sections ? started.sections : goipm_omp_runtime(CALLER), GOIPM_OMP_GOMP_sections_end,
          GOIPM_OMP_IMPLICIT_BARRIER, NULL, CALLER);
}

void goipm_GOMP_taskgroup_start(void) {
  struct goipm_omp_runtime *runtime = goipm_omp_runtime(CALLER);
  started.taskgroups[started.depth++ % TASKGROUPS] = runtime;
  REAL(GOMP_taskgroup_start, runtime, CALLER)();
}

void goipm_GOMP_taskgroup_end(void) {
  struct goipm_omp_runtime *runtime =
      started.depth ? started.taskgroups[--started.depth % TASKGROUPS] : goipm_omp_runtime(CALLER);
  wait_in(runtime, GOIPM_OMP_GOMP_taskgroup_end, GOIPM_OMP_TASKWAIT, NULL, CALLER);
}

/* ---- Tasks ---- */

/* libgomp reads and writes a task's data, so we cannot add to them. Each task function gets a thunk instead. */
enum { THUNKS = 1 << GOIPM_OMP_THUNK_BITS, PROBES = 64 };
extern __attribute__((visibility("hidden"))) const char goipm_omp_thunks[THUNKS][GOIPM_OMP_THUNK_SIZE];
static outlined *task_functions[THUNKS];

enum { TASK_DEPENDS = 1 << 3, TASK_NOGROUP = 1 << 11 };

__attribute__((used)) void goipm_omp_run_task(void *data, unsigned thunk) {
  enum goipm_omp_activity before = goipm_omp_switch(GOIPM_OMP_USEFUL);
  __atomic_load_n(&task_functions[thunk], __ATOMIC_RELAXED)(data);
  goipm_omp_switch(before);
}

static outlined *thunk_of(outlined *function) {
  uint64_t first = (uintptr_t)function * 0x9e3779b97f4a7c15 >> (64 - GOIPM_OMP_THUNK_BITS);
  for (uint64_t i = first; i < first + PROBES; i++) {
    outlined **slot = &task_functions[i % THUNKS], *found = __atomic_load_n(slot, __ATOMIC_RELAXED);
    if (!found) __atomic_compare_exchange_n(slot, &found, function, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    if (!found || found == function) return (outlined *)goipm_omp_thunks[i % THUNKS];
  }
  goipm_omp_note(GOIPM_OMP_NO_ROOM);
  return function;
}

/* A compiler older than the runtime passes fewer arguments. The flags tell the runtime not to look at the rest. */
#define TASK(name, waits, parameters, arguments)                                                              \
  void goipm_##name(outlined *function, void *data, void *copy, long size, long alignment, LIST parameters) { \
    struct goipm_omp_runtime *runtime = goipm_omp_runtime(function);                                          \
    __typeof__(goipm_##name) *real = REAL(name, runtime, function);                                           \
    bool measured = goipm_omp_local.cell && !runtime->is_llvm, waiting = measured && (waits);                 \
    if (waiting) goipm_omp_switch(GOIPM_OMP_TASKWAIT);                                                        \
    real(measured ? thunk_of(function) : function, data, copy, size, alignment, LIST arguments);              \
    if (waiting) goipm_omp_switch(GOIPM_OMP_USEFUL);                                                          \
  }

#define TASKLOOP(name)                                                                                              \
  TASK(name, !(flags & TASK_NOGROUP), (unsigned flags, long tasks, int priority, long first, long last, long step), \
       (flags, tasks, priority, first, last, step))

/* libgomp may run any task with dependences at once, after waiting for them. */
TASK(GOMP_task, flags &TASK_DEPENDS, (uint8_t deferrable, unsigned flags, void **depend, int priority, void *detach),
     (deferrable, flags, depend, priority, detach))
TASKLOOP(GOMP_taskloop)
TASKLOOP(GOMP_taskloop_ull)

/* ---- Target constructs ---- */

/* Without a device they are tasks of the host. With one, the function's address names a kernel, and must stay. */
static bool is_host_task(const struct goipm_omp_runtime *runtime) {
  int (*devices)(void) = runtime->entries[GOIPM_OMP_omp_get_num_devices];
  return goipm_omp_local.cell && !runtime->is_llvm && devices && devices() == 0;
}

#define MAPS size_t count, void **addresses, size_t *sizes, unsigned short *kinds, unsigned flags, void **depend
#define OF_MAPS count, addresses, sizes, kinds, flags, depend

void goipm_GOMP_target_ext(int device, outlined *function, MAPS, void **arguments) {
  struct goipm_omp_runtime *runtime = goipm_omp_runtime(function);
  __typeof__(goipm_GOMP_target_ext) *real = REAL(GOMP_target_ext, runtime, function);
  bool measured = is_host_task(runtime), waiting = measured && depend;
  if (waiting) goipm_omp_switch(GOIPM_OMP_TASKWAIT);
  real(device, measured ? thunk_of(function) : function, OF_MAPS, arguments);
  if (waiting) goipm_omp_switch(GOIPM_OMP_USEFUL);
}

#define TARGET_DATA(name)                                          \
  void goipm_##name(int device, MAPS) {                            \
    struct goipm_omp_runtime *runtime = goipm_omp_runtime(CALLER); \
    bool waiting = depend && is_host_task(runtime);                \
    if (waiting) goipm_omp_switch(GOIPM_OMP_TASKWAIT);             \
    REAL(name, runtime, CALLER)(device, OF_MAPS);                  \
    if (waiting) goipm_omp_switch(GOIPM_OMP_USEFUL);               \
  }

TARGET_DATA(GOMP_target_update_ext)
TARGET_DATA(GOMP_target_enter_exit_data)
