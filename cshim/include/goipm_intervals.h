/* The sections of the profile over time, shared by C and Go. internal/record/grid is generated from it.
   Any change of layout needs a new GOIPM_STATE_VERSION. */
#ifndef GOIPM_INTERVALS_H
#define GOIPM_INTERVALS_H

#include "goipm_state.h"

enum goipm_intervals_section {
  GOIPM_GRID_PROCESS = GOIPM_SECTION_INTERVALS, /* the columns of enum goipm_column */
  GOIPM_GRID_CALLS, /* the core's own. Index 0: of the thread that started MPI; 1: of the rest */
  GOIPM_GRID_LANES,
};

enum {
  GOIPM_GRID_ROWS = 256,
  GOIPM_GRID_RATE = 256, /* rows to a second at level 0 */
  GOIPM_GRID_RECENT = 32,
  GOIPM_GRID_RECENT_LEVEL = 9, /* two seconds */
};

enum goipm_column {
  GOIPM_COLUMN_FILES,       /* ticks of the main thread in file calls */
  GOIPM_COLUMN_OTHER_FILES, /* and of the others */
  GOIPM_COLUMN_READ,        /* bytes */
  GOIPM_COLUMN_WRITTEN,
  GOIPM_COLUMN_PARALLEL, /* ticks of the main thread in parallel regions, outside MPI */
  GOIPM_COLUMN_USEFUL,   /* ticks of all threads at work in those */
  GOIPM_COLUMN_MEMORY,   /* the highest reading, in bytes; no sum */
  GOIPM_COLUMNS,
};

struct goipm_row {
  uint64_t column[GOIPM_COLUMNS];
};

/* Row i starts at origin + i * (unit << level). When time runs past the last row, pairs merge and the level rises. */
struct goipm_grid {
  uint64_t origin; /* ticks */
  uint64_t unit;   /* 0 until the window has opened */
  uint32_t busy;   /* a thread is changing the process's grid */
  /* The level << 16 | the next step of a merge, or 0. Each step can be repeated, so a reader can finish the merge.
     Step n writes row n - 1, the first of them from spare; the last step clears the upper half. */
  uint32_t stage;
  uint64_t newest; /* recent[n % GOIPM_GRID_RECENT] is row n at its level, up to this one */
  uint64_t due;    /* the tick from which the application's threads are to read the memory again */
  uint64_t memory; /* the latest reading */
  /* In a grid of calls: so many events of that drain of that slot have been added. */
  uint64_t drain;
  uint32_t slot, applied;
  struct goipm_row spare;
  struct goipm_row rows[GOIPM_GRID_ROWS];
  struct goipm_row recent[GOIPM_GRID_RECENT];
};

enum goipm_doing { GOIPM_DOING_PARALLEL = 1, GOIPM_DOING_USEFUL = 2 };

/* What a thread has counted since the last edge that it passed, and has not yet added to the process's grid. */
struct goipm_lane {
  uint64_t from, to; /* the ticks that sums belong to */
  uint64_t since;    /* the tick up to which doing has been counted */
  uint64_t mark;     /* the thread's MPI ticks at that time */
  uint32_t doing;
  uint32_t slot;
  uint64_t sums[GOIPM_COLUMN_MEMORY];
  uint64_t undated[2]; /* bytes read and written by calls that read no clock; they go with the next one that does */
  uint64_t padding[3]; /* processors fetch lines in pairs */
};

#endif
