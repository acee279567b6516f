/* Charges each thread's time to a region and an activity. Both runtimes report here, and so give the same numbers. */
#ifndef GOIPM_OPENMP_ACCOUNT_H
#define GOIPM_OPENMP_ACCOUNT_H

#include "goipm_lanes.h"
#include "threads.h"

struct goipm_omp_runtime;

/* A running region. It belongs to the thread that started it, which uses it again for the next at the same depth. */
struct goipm_omp_team {
  /* Workers read this cache line. It is written only where it changes, which spares them a miss. */
  void *first_word; /* of data: GOMP_parallel_reductions reads it from what it takes for the data */
  void (*function)(void *);
  void *data;
  struct goipm_omp_runtime *runtime;
  struct goipm_omp_setting setting;

  uint64_t began __attribute__((aligned(128))); /* processors fetch lines in pairs */
  uint64_t serial;
  uintptr_t caller;
  uint32_t added; /* to the threads of nested teams */
  struct goipm_omp_cell *cell, *outer_cell;
  struct goipm_omp_runtime *outer_runtime;
  enum goipm_omp_activity outer_activity;
  struct goipm_omp_team *outer, *inner;
};

struct goipm_omp_local {
  struct goipm_omp_cell *cell;       /* where this thread's time goes; NULL outside regions */
  struct goipm_omp_runtime *runtime; /* the libgomp that runs that region */
  struct goipm_omp_team *team;       /* the innermost that this thread started */
  struct goipm_omp_table *table;
  struct goipm_omp_cell *last; /* of the latest region that it joined */
  const uint64_t *mpi;
  uint32_t skipped; /* regions inside team that are not measured */
  uint32_t size;    /* of the team in which this thread is a worker, or 0 */
  bool is_worker;
  uint64_t serial_since, serial_mpi;

  /* What an entry point knows and OMPT will not tell. */
  uintptr_t next_site, next_caller;
  bool next_barrier_is_explicit;
};

extern __thread struct goipm_omp_local goipm_omp_local __attribute__((tls_model("initial-exec")));

/* Starts the profiler if it is due, and says whether regions are measured. */
bool goipm_omp_is_on(void);

/* Whether they are measured already. */
GOIPM_INLINE bool goipm_omp_is_running(void) {
  const struct goipm_header *header = goipm_header;
  return header && !goipm_local.inside && header->modules & GOIPM_MODULE_OPENMP;
}

/* The calling thread starts a region. NULL if it is not measured; goipm_omp_end must follow either way. */
struct goipm_omp_team *goipm_omp_begin(uintptr_t site, uintptr_t caller, enum goipm_omp_fact runtime);

/* The calling thread starts its share of a region. A worker of libgomp may give 0 for the size. */
void goipm_omp_join(struct goipm_omp_team *team, uint32_t number, uint32_t size);

/* The calling thread of the runtime's pool has been given work outside any region. */
void goipm_omp_leave(void);

/* The innermost region that the calling thread started is over. */
void goipm_omp_end(void);

GOIPM_INLINE void goipm_omp_switch_at(struct goipm_omp_cell *cell, enum goipm_omp_activity next, uint64_t now) {
  uint64_t mpi = *goipm_omp_local.mpi, since = cell->since;
  cell->since = now;
  if (goipm_likely(now > since)) cell->ticks[cell->activity] += now - since;
  if (cell->activity == GOIPM_OMP_USEFUL && mpi > cell->mark) cell->mpi += mpi - cell->mark;
  cell->mark = mpi;
  cell->activity = next;
  goipm_lane_turn(GOIPM_DOING_USEFUL, next == GOIPM_OMP_USEFUL && !cell->setting.foreign, now, mpi);
}

/* Changes what the calling thread is doing, and returns what it did. */
GOIPM_INLINE enum goipm_omp_activity goipm_omp_switch(enum goipm_omp_activity next) {
  struct goipm_omp_cell *cell = goipm_omp_local.cell;
  if (!cell) return GOIPM_OMP_USEFUL;
  enum goipm_omp_activity previous = cell->activity;
  if (previous != next) goipm_omp_switch_at(cell, next, goipm_ticks());
  return previous;
}

/* The same for a wait. One that the runtime makes by way of another entry point stays what it was. */
GOIPM_INLINE enum goipm_omp_activity goipm_omp_wait(enum goipm_omp_activity wait) {
  const struct goipm_omp_cell *cell = goipm_omp_local.cell;
  return cell && cell->activity != GOIPM_OMP_USEFUL ? cell->activity : goipm_omp_switch(wait);
}

#endif
