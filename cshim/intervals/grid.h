/* The process's grid. All of this is safe in signal handlers, and leaves errno alone. */
#ifndef GOIPM_GRID_H
#define GOIPM_GRID_H

#include "goipm.h"
#include "goipm_intervals.h"

#pragma GCC visibility push(hidden)

/* ---- Rows (grid.c) ---- */

extern struct goipm_grid *goipm_grid; /* NULL until the window has opened, and with the module off */

/* False if another holds it for long, who may be the very code that this thread's signal handler has interrupted. */
bool goipm_grid_lock(void);
void goipm_grid_unlock(void);

/* The narrowest row around a tick, among the rows and the recent ones. */
struct goipm_edges {
  uint64_t from, to;
};
struct goipm_edges goipm_grid_edges(uint64_t tick);

/* These two need the lock. What lies before the origin is dropped. */
void goipm_grid_spread(enum goipm_column column, uint64_t from, uint64_t to, uint64_t amount);
void goipm_grid_note_memory(uint64_t tick, uint64_t bytes);

/* ---- Resident memory (memory.c) ---- */

/* For the ends of the window, where the profiler opens files anyway. */
void goipm_read_memory(uint64_t now);

/* Reads it unless a thread has done so since the last edge. It takes no descriptor that the program could miss. */
void goipm_read_memory_if_due(uint64_t now);

#pragma GCC visibility pop

#endif
