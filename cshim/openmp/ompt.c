/* LLVM's and Intel's runtimes, through OMPT. */
#include "ompt.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "account.h"
#include "binding.h"

static __thread uint64_t lock_wanted __attribute__((tls_model("initial-exec")));

static struct goipm_omp_extent runtime_code;

static bool in_runtime(uintptr_t code) { return code >= runtime_code.start && code < runtime_code.end; }

void goipm_omp_announce(const void *function, const void *caller) {
  struct goipm_omp_local *self = &goipm_omp_local;
  if (!in_runtime((uintptr_t)function) && (goipm_likely(goipm_omp_is_running()) || goipm_omp_is_on()))
    goipm_omp_note(GOIPM_OMP_LLVM_RAN);
  self->next_site = (uintptr_t)function;
  self->next_caller = (uintptr_t)caller;
}

/* For exports.S. The address that OMPT gives would split a region in an unrolled loop, and misplace one that ends
   its function. */
#define FORK(name)                                                                                \
  __attribute__((used)) void *goipm_omp_before_##name(const void *function, const void *caller) { \
    goipm_omp_announce(function, caller);                                                         \
    return goipm_omp_entry(goipm_omp_runtime(function), GOIPM_OMP_##name, function);              \
  }

FORK(__kmpc_fork_call)
FORK(__kmpc_fork_call_if)

/* The runtime reports three things as regions that are none of the program's: the league of a teams construct, the
   start of each team in it, and the team of helper threads that run target tasks. */
static __thread struct {
  uint64_t open;    /* a bit for each region that this thread has begun, the innermost lowest: 1 for these */
  bool team_starts; /* the next region is the start of a league's team */
  bool works_aside; /* for a league that another thread began, or as a helper */
  const ompt_data_t *idle_task; /* a helper's implicit task; NULL for other threads */
} internal __attribute__((tls_model("initial-exec")));

static bool has_helpers;

static void work_aside(bool works) {
  if (works == internal.works_aside) return;
  internal.works_aside = works;
  goipm_omp_note(internal.idle_task ? GOIPM_OMP_HELPERS : GOIPM_OMP_LEAGUE);
  goipm_omp_count_aside(works ? 1 : -1);
}

/* The helpers' team is begun by the runtime's own code, on a thread that does nothing else. */
static bool begins_helpers(uintptr_t site) {
  const struct goipm_omp_local *self = &goipm_omp_local;
  return !self->table && !self->skipped && !internal.open && in_runtime(site);
}

static void parallel_begin(ompt_data_t *task, const void *frame, ompt_data_t *parallel, unsigned wanted, int flags,
                           const void *caller) {
  (void)task, (void)frame, (void)wanted;
  struct goipm_omp_local *self = &goipm_omp_local;
  uintptr_t site = self->next_site, from = site ? self->next_caller : (uintptr_t)caller;
  self->next_site = 0;
  if (!site && from) site = from - 1;
  bool league = flags & ompt_parallel_league, helpers = !league && begins_helpers(site);
  bool skip = league || helpers || (internal.team_starts && !site);
  internal.team_starts = false;
  internal.open = internal.open << 1 | skip;
  if (league)
    goipm_omp_is_on(); /* starts the profiler, or the first team to run a region would give it its main thread */
  if (helpers) __atomic_store_n(&has_helpers, true, __ATOMIC_RELAXED);
  parallel->ptr = helpers ? (void *)&has_helpers : skip ? NULL : goipm_omp_begin(site, from, GOIPM_OMP_LLVM);
}

static void parallel_end(ompt_data_t *parallel, ompt_data_t *task, int flags, const void *caller) {
  (void)parallel, (void)task, (void)caller;
  bool skipped = internal.open & 1 || flags & ompt_parallel_league;
  internal.open >>= 1;
  if (!skipped) return goipm_omp_end();
  goipm_omp_switch(GOIPM_OMP_USEFUL); /* a league may lie in a region, and the end of its barrier is not reported */
  if (!internal.open && !internal.idle_task) work_aside(false);
}

static void join_league(unsigned number) {
  internal.team_starts = true;
  if (number == 0 || !goipm_header) return;
  goipm_omp_leave();
  work_aside(true);
}

static void implicit_task(int endpoint, ompt_data_t *parallel, ompt_data_t *task, unsigned size, unsigned number,
                          int flags) {
  struct goipm_omp_local *self = &goipm_omp_local;
  if (endpoint != ompt_scope_begin) return;
  if (flags & ompt_task_initial) {
    if (number < size) join_league(number); /* a thread's own initial task is number 1 of 1 */
    return;
  }
  if (goipm_unlikely(parallel->ptr == &has_helpers) && !internal.idle_task) {
    internal.idle_task = task;
    return goipm_omp_add_worker(false); /* helpers spin as they start, and while another has a task */
  }
  /* For a team of one, some releases pass the data of the region around it. */
  bool joined = self->skipped || self->cell || internal.open & 1;
  struct goipm_omp_team *team = number ? parallel->ptr : joined ? NULL : self->team;
  if (team) {
    goipm_omp_join(team, number, size);
  } else if (number) {
    self->cell = NULL;
  }
}

static enum goipm_omp_activity wait_of(int kind) {
  if (kind == ompt_sync_region_taskwait || kind == ompt_sync_region_taskgroup) return GOIPM_OMP_TASKWAIT;
  bool is_explicit = kind == ompt_sync_region_barrier_explicit || goipm_omp_local.next_barrier_is_explicit;
  goipm_omp_local.next_barrier_is_explicit = false;
  return is_explicit ? GOIPM_OMP_EXPLICIT_BARRIER : GOIPM_OMP_IMPLICIT_BARRIER;
}

static void sync_region_wait(int kind, int endpoint, ompt_data_t *parallel, ompt_data_t *task, const void *caller) {
  (void)task, (void)caller;
  if (endpoint == ompt_scope_begin) {
    goipm_omp_switch(wait_of(kind));
  } else if (parallel) { /* the last barrier has none, and a worker hears of its end only when it is next needed */
    goipm_omp_switch(GOIPM_OMP_USEFUL);
  }
}

static void task_create(ompt_data_t *parent, const void *frame, ompt_data_t *task, int flags, int depends,
                        const void *caller) {
  (void)parent, (void)frame, (void)task, (void)depends, (void)caller;
  /* Starts the profiler, or a helper that runs a region in this task would become the main thread. */
  if (goipm_unlikely(!goipm_header) && __atomic_load_n(&has_helpers, __ATOMIC_RELAXED)) goipm_omp_is_on();
  if (flags & ompt_task_taskwait) goipm_omp_switch(GOIPM_OMP_TASKWAIT); /* a wait for dependences */
}

/* A task that is set aside keeps its activity in its data. That of a new task is 0, which is useful. */
static void task_schedule(ompt_data_t *prior, int status, ompt_data_t *next) {
  if (status == ompt_taskwait_complete) {
    goipm_omp_switch(GOIPM_OMP_USEFUL);
  } else if (prior && next && status != ompt_task_early_fulfill && status != ompt_task_late_fulfill) {
    if (goipm_unlikely(internal.idle_task)) work_aside(next != internal.idle_task);
    prior->value = goipm_omp_switch(next->value < GOIPM_OMP_NESTED ? next->value : GOIPM_OMP_USEFUL);
  }
}

static bool is_lock(int kind) { return kind == ompt_mutex_lock || kind == ompt_mutex_nest_lock; }

/* Some releases report omp_test_lock as omp_set_lock, and nothing when it fails. So the wait for a lock is charged
   only once it has been acquired. */
static void mutex_acquire(int kind, unsigned hint, unsigned method, uint64_t id, const void *caller) {
  (void)hint, (void)method, (void)id, (void)caller;
  if (kind >= ompt_mutex_critical) goipm_omp_switch(GOIPM_OMP_CRITICAL);
  if (is_lock(kind) && goipm_omp_local.cell) lock_wanted = goipm_ticks();
}

static void mutex_acquired(int kind, uint64_t id, const void *caller) {
  (void)id, (void)caller;
  struct goipm_omp_cell *cell = goipm_omp_local.cell;
  if (cell && is_lock(kind) && lock_wanted >= cell->since) goipm_omp_switch_at(cell, GOIPM_OMP_LOCK, lock_wanted);
  goipm_omp_switch(GOIPM_OMP_USEFUL);
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *tool) {
  (void)device, (void)tool;
  ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
  /* Without these, waiting would pass for work. */
  if (!set || set(ompt_callback_sync_region_wait, (ompt_callback_t)sync_region_wait) != ompt_set_always ||
      set(ompt_callback_mutex_acquired, (ompt_callback_t)mutex_acquired) != ompt_set_always) {
    return 0;
  }
  runtime_code = goipm_omp_library_of(lookup);
  set(ompt_callback_mutex_acquire, (ompt_callback_t)mutex_acquire);
  set(ompt_callback_parallel_begin, (ompt_callback_t)parallel_begin);
  set(ompt_callback_parallel_end, (ompt_callback_t)parallel_end);
  set(ompt_callback_implicit_task, (ompt_callback_t)implicit_task);
  set(ompt_callback_task_create, (ompt_callback_t)task_create);
  set(ompt_callback_task_schedule, (ompt_callback_t)task_schedule);
  return 1;
}

static void finalize(ompt_data_t *tool) { (void)tool; }

typedef ompt_start_tool_result_t *start_tool(unsigned version, const char *runtime);

static ompt_start_tool_result_t *start_in(void *scope, unsigned version, const char *runtime) {
  start_tool *start = (start_tool *)dlsym(scope, "ompt_start_tool");
  Dl_info theirs, ours; /* a user may list this very library as a tool */
  if (!start || !dladdr(start, &theirs) || !dladdr(start_in, &ours) || theirs.dli_fbase == ours.dli_fbase) return NULL;
  return start(version, runtime);
}

/* The tool that the runtime would have found without us. */
static ompt_start_tool_result_t *other_tool(unsigned version, const char *runtime) {
  ompt_start_tool_result_t *tool = start_in(RTLD_NEXT, version, runtime);
  const char *listed = getenv("OMP_TOOL_LIBRARIES");
  char *paths = listed ? strdup(listed) : NULL, *rest = paths;
  for (const char *path; !tool && (path = strsep(&rest, ":"));) {
    void *library = *path ? dlopen(path, RTLD_LAZY) : NULL;
    if (library && !(tool = start_in(library, version, runtime))) dlclose(library);
  }
  free(paths);
  return tool;
}

/* A runtime serves one tool. The user asked for the other, while we may have been preloaded by the site. */
GOIPM_API ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
  static ompt_start_tool_result_t ours = {initialize, finalize, {0}};
  if (goipm_setting_is_on("IPM_OFF")) return start_in(RTLD_NEXT, version, runtime);
  ompt_start_tool_result_t *other = other_tool(version, runtime);
  bool needs_archer = dlsym(RTLD_DEFAULT, "__tsan_init"); /* which the runtime loads when no tool answers */
  dlerror();
  if (!other && !needs_archer) return &ours;
  goipm_omp_note(GOIPM_OMP_OTHER_TOOL);
  return other;
}
