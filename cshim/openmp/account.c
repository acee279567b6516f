#include "account.h"

#include <errno.h>
#include <stdlib.h>

#include "binding.h"
#include "cells.h"
#include "goipm_base.h"
#include "goipm_core.h"

__thread struct goipm_omp_local goipm_omp_local __attribute__((tls_model("initial-exec")));

static uint32_t nested_threads; /* at work now, beside those of the outermost team */

static __attribute__((noinline)) void start_once(void) {
  static bool tried;
  if (__atomic_load_n(&tried, __ATOMIC_RELAXED)) return;
  int error = errno;
  if (!goipm_setting_is_on("IPM_ONLY_MPI")) goipm_start();
  __atomic_store_n(&tried, true, __ATOMIC_RELAXED);
  errno = error;
}

bool goipm_omp_is_on(void) {
  if (goipm_unlikely(goipm_local.inside)) return false;
  if (goipm_unlikely(!goipm_header)) start_once();
  const struct goipm_header *header = goipm_header;
  if (!header) return false;
  if (goipm_likely(header->modules & GOIPM_MODULE_OPENMP)) return true;
  goipm_omp_note(GOIPM_OMP_OFF);
  return false;
}

static __attribute__((noinline)) bool attach(bool worker) {
  struct goipm_omp_local *self = &goipm_omp_local;
  if (!goipm_header) return false;
  int error = errno;
  if (worker) {
    self->is_worker = true;
    goipm_omp_add_worker(true);
  }
  struct goipm_thread *thread = goipm_attach();
  if (thread) {
    self->table = goipm_omp_table_of(thread->slot);
    self->mpi = &thread->mpi;
  }
  errno = error;
  return self->table;
}

static __attribute__((noinline)) struct goipm_omp_team *new_team(void) {
  int error = errno;
  struct goipm_omp_team *team = aligned_alloc(_Alignof(struct goipm_omp_team), sizeof *team);
  if (team) *team = (struct goipm_omp_team){0};
  errno = error;
  return team;
}

static struct goipm_omp_team *next_team(struct goipm_omp_local *self) {
  if (goipm_unlikely(!self->table) && !attach(false)) return NULL;
  struct goipm_omp_team **next = self->team ? &self->team->inner : &self->table->outermost;
  if (goipm_unlikely(!*next)) *next = new_team();
  return *next;
}

static uint32_t team_size(const struct goipm_omp_cell *cell) {
  struct goipm_omp_local *self = &goipm_omp_local;
  if (cell->number == 0) return cell->size;
  if (self->size) return self->size;
  int (*ask)(void) = goipm_omp_entry(self->runtime, GOIPM_OMP_omp_get_num_threads, NULL);
  uint32_t size = (uint32_t)ask();
  return size > cell->size ? size : cell->size; /* inside a target construct libgomp hides the team */
}

GOIPM_ALWAYS_INLINE struct goipm_omp_setting setting_inside(const struct goipm_omp_cell *outer, uintptr_t site) {
  struct goipm_omp_setting setting = {.site = site};
  if (!outer) {
    const struct goipm_thread *thread = goipm_local.thread;
    const struct goipm_header *header = goipm_header;
    if (thread) setting.region = (uint16_t)*goipm_local.region;
    setting.foreign = !thread || !header || thread->slot != header->main;
    return setting;
  }
  bool outer_is_nested = outer->setting.outer != 0;
  setting.within = outer_is_nested ? outer->setting.within : outer->setting.site;
  setting.outer = outer_is_nested ? outer->setting.outer : team_size(outer);
  setting.level = (uint8_t)(outer->setting.level + (outer->size > 1));
  setting.foreign = outer->setting.foreign;
  setting.region = outer->setting.region;
  return setting;
}

GOIPM_ALWAYS_INLINE void begin(struct goipm_omp_team *team, struct goipm_omp_cell *outer, uintptr_t site,
                               uintptr_t caller, uint64_t now) {
  struct goipm_omp_local *self = &goipm_omp_local;
  struct goipm_omp_setting setting = setting_inside(outer, site);
  if (!goipm_omp_same(&team->setting, &setting)) team->setting = setting;
  team->caller = caller;
  team->outer = self->team;
  team->outer_cell = outer;
  team->outer_runtime = self->runtime;
  team->cell = NULL;
  team->added = 0;
  team->began = now;
  self->team = team;
  self->cell = NULL;
  uint64_t mpi = *self->mpi, busy_until = self->serial_since + (mpi - self->serial_mpi);
  team->serial = !outer && self->serial_since && now > busy_until ? now - busy_until : 0;
  if (outer) {
    team->outer_activity = outer->activity;
    goipm_omp_switch_at(outer, GOIPM_OMP_NESTED, now);
  } else if (!setting.foreign) {
    goipm_lane_turn(GOIPM_DOING_PARALLEL, true, now, mpi);
  }
}

static __attribute__((noinline)) struct goipm_omp_team *begin_any(uintptr_t site, uintptr_t caller,
                                                                  enum goipm_omp_fact runtime) {
  struct goipm_omp_local *self = &goipm_omp_local;
  bool on = !self->skipped && goipm_omp_is_on();
  struct goipm_omp_team *team = on ? next_team(self) : NULL;
  if (!team) {
    if (on) goipm_omp_note(GOIPM_OMP_NO_ROOM);
    self->skipped++;
    return NULL;
  }
  goipm_omp_note(runtime);
  begin(team, self->cell, site, caller, goipm_ticks());
  return team;
}

/* Here and below, the usual case has a function to itself that calls nothing and so saves few registers. Every store
   queues behind those of the runtime, which wait for lines that other threads hold. */
struct goipm_omp_team *goipm_omp_begin(uintptr_t site, uintptr_t caller, enum goipm_omp_fact runtime) {
  const struct goipm_omp_local *self = &goipm_omp_local;
  struct goipm_omp_team *team = self->table ? self->table->outermost : NULL;
  if (goipm_unlikely(!team || self->team || self->cell || self->skipped || !goipm_counter_is_steady ||
                     !goipm_omp_is_running()))
    return begin_any(site, caller, runtime);
  goipm_omp_note(runtime);
  begin(team, NULL, site, caller, goipm_counter());
  return team;
}

/* A plugin may be unloaded, or the job killed, before the report is made. */
static __attribute__((noinline)) void note_objects(void) {
  static uint64_t noted;
  uint64_t changes = goipm_object_changes();
  if (__atomic_exchange_n(&noted, changes, __ATOMIC_RELAXED) == changes) return;
  goipm_gate((struct goipm_message){.op = GOIPM_OP_MODULE, .thread = goipm_local.thread, .text = "openmp"});
}

GOIPM_ALWAYS_INLINE void lead(struct goipm_omp_team *team, struct goipm_omp_cell *cell, uint64_t now) {
  if (goipm_likely(!cell->began)) { /* else it is a team of one, entered from within itself */
    cell->began = team->began;
    team->cell = cell;
  }
  cell->serial += team->serial;
  if (now > team->began) cell->ticks[GOIPM_OMP_IMPLICIT_BARRIER] += now - team->began;
  if (cell->setting.outer && cell->size > 1) {
    team->added = cell->size - 1;
    uint64_t at_work = cell->setting.outer + __atomic_add_fetch(&nested_threads, team->added, __ATOMIC_RELAXED);
    if (at_work > cell->crowd) cell->crowd = at_work;
  }
}

/* A worker stays in a region until it has other work. */
static void leave_region(struct goipm_omp_local *self) {
  if (self->cell) self->cell->since = 0;
  if (goipm_lane) goipm_lane->doing &= ~GOIPM_DOING_USEFUL;
  self->cell = NULL;
}

void goipm_omp_leave(void) {
  leave_region(&goipm_omp_local);
  if (!goipm_omp_local.is_worker) attach(true);
}

GOIPM_ALWAYS_INLINE void enter(struct goipm_omp_team *team, struct goipm_omp_cell *cell, uint64_t now) {
  uint64_t mpi = *goipm_omp_local.mpi;
  if (cell->number == 0) lead(team, cell, now);
  cell->entries++;
  cell->mark = mpi;
  cell->activity = GOIPM_OMP_USEFUL;
  cell->since = now;
  goipm_omp_local.cell = cell;
  goipm_lane_turn(GOIPM_DOING_USEFUL, !cell->setting.foreign, now, mpi);
}

static __attribute__((noinline)) void join_any(struct goipm_omp_team *team, uint32_t number, uint32_t size) {
  struct goipm_omp_local *self = &goipm_omp_local;
  bool ready = number == 0 || (goipm_likely(self->is_worker) ? self->table != NULL : attach(true));
  struct goipm_omp_cell *cell = ready ? goipm_omp_cell(self->table, &team->setting, number, size) : NULL;
  if (goipm_unlikely(!cell)) {
    goipm_omp_note(GOIPM_OMP_NO_ROOM);
    return;
  }
  if (number == 0 && goipm_unlikely(!cell->entries)) {
    cell->caller = team->caller;
    note_objects();
  }
  self->last = cell;
  enter(team, cell, size == 1 ? team->began : goipm_ticks()); /* a team of one waits for nobody */
}

void goipm_omp_join(struct goipm_omp_team *team, uint32_t number, uint32_t size) {
  struct goipm_omp_local *self = &goipm_omp_local;
  leave_region(self);
  if (number) {
    self->size = size;
    size = number + 1;
  }
  struct goipm_omp_cell *cell = self->last;
  if (!cell || cell->number != number || cell->size != size || !goipm_omp_same(&cell->setting, &team->setting) ||
      (number && !self->is_worker) || !goipm_counter_is_steady)
    return join_any(team, number, size);
  enter(team, cell, size == 1 ? team->began : goipm_counter());
}

GOIPM_ALWAYS_INLINE void end(struct goipm_omp_team *team, struct goipm_omp_cell *outer, uint64_t now) {
  struct goipm_omp_local *self = &goipm_omp_local;
  if (team->cell) {
    team->cell->began = 0;
    team->cell->ended = now;
    if (now > team->began) team->cell->wall += now - team->began;
  }
  if (team->added) __atomic_sub_fetch(&nested_threads, team->added, __ATOMIC_RELAXED);
  self->team = team->outer;
  self->runtime = team->outer_runtime;
  self->cell = outer;
  if (outer) {
    if (!outer->since) outer->since = now; /* it was entered again from within itself */
    goipm_omp_switch_at(outer, team->outer_activity, now);
  } else {
    self->serial_since = now;
    self->serial_mpi = *self->mpi;
    goipm_lane_turn(GOIPM_DOING_PARALLEL, false, now, self->serial_mpi);
  }
}

static __attribute__((noinline)) void end_any(void) {
  struct goipm_omp_local *self = &goipm_omp_local;
  struct goipm_omp_team *team = self->team;
  if (self->skipped || !team) {
    self->skipped -= self->skipped > 0;
    return;
  }
  uint64_t now = goipm_ticks();
  if (self->cell) {
    goipm_omp_switch_at(self->cell, GOIPM_OMP_NESTED, now);
    self->cell->since = 0;
  }
  end(team, team->outer_cell, now);
}

/* A thread that waits in the last barrier is not useful, so its lane needs only the one turn. */
void goipm_omp_end(void) {
  const struct goipm_omp_local *self = &goipm_omp_local;
  struct goipm_omp_team *team = self->team;
  struct goipm_omp_cell *cell = self->cell;
  if (!team || !cell || self->skipped || team->outer_cell || cell->activity != GOIPM_OMP_IMPLICIT_BARRIER ||
      !goipm_counter_is_steady)
    return end_any();
  uint64_t now = goipm_counter(), since = cell->since;
  cell->since = 0;
  if (now > since) cell->ticks[GOIPM_OMP_IMPLICIT_BARRIER] += now - since;
  cell->activity = GOIPM_OMP_NESTED;
  end(team, NULL, now);
}

static void open_window(void) {
  goipm_omp_threads_open();
  goipm_omp_local.serial_since = goipm_header->opened;
  goipm_omp_local.serial_mpi = goipm_local.thread ? goipm_local.thread->mpi : 0;
}

GOIPM_INTERPOSER(.open = open_window, .close = goipm_omp_threads_close);
