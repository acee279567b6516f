/* The OpenMP module's sections of the state file. record/ompstate is generated from this. */
#ifndef GOIPM_OPENMP_H
#define GOIPM_OPENMP_H

#include "goipm_state.h"

enum goipm_omp_section {
  GOIPM_OMP_CENSUS = GOIPM_SECTION_OPENMP,
  GOIPM_OMP_CELLS, /* index: a serial number */
  GOIPM_OMP_EARLY, /* the cells of the same index as they were when the window opened; written by the core */
};

enum goipm_omp_activity {
  GOIPM_OMP_USEFUL,
  /* No runtime tells a worker when its last barrier ends. Its figure is void: take the rest of the team's wall time. */
  GOIPM_OMP_IMPLICIT_BARRIER,
  GOIPM_OMP_EXPLICIT_BARRIER,
  GOIPM_OMP_CRITICAL,
  GOIPM_OMP_LOCK,
  GOIPM_OMP_TASKWAIT,
  GOIPM_OMP_NESTED, /* in a region inside this one */
  GOIPM_OMP_ACTIVITIES,
};

/* What all threads of a team have in common. */
struct goipm_omp_setting {
  uint64_t site;   /* the outlined function; 0 once the thread has no room for more */
  uint64_t within; /* the site of the outermost region around it */
  uint32_t outer;  /* the team of that region; 0 unless this one is nested */
  uint8_t level;   /* how many teams of several threads are around it */
  uint8_t foreign; /* the outermost region was not started by the main thread */
  uint16_t region; /* of the thread that started it */
};

/* One thread's totals for one place in one kind of team. Only that thread writes it. */
struct goipm_omp_cell {
  struct goipm_omp_setting setting;
  uint32_t size; /* of the team for number 0, and number + 1 for a worker; 0 while the cell is free */
  uint32_t number;
  uint32_t slot;
  uint32_t activity;
  uint64_t since; /* the tick up to which the times below are counted; 0 unless the thread is here */
  uint64_t mark;  /* the thread's MPI ticks when it last became useful */
  uint64_t entries;
  uint64_t ticks[GOIPM_OMP_ACTIVITIES];
  uint64_t mpi; /* a part of the useful ticks */

  /* Only for number 0. */
  uint64_t began; /* 0 unless the region is running */
  uint64_t ended; /* when it last did */
  uint64_t wall;
  uint64_t serial; /* ticks outside MPI since the previous region */
  uint64_t caller;
  uint64_t crowd; /* if nested, the most threads of the process that were at work with it */
};

enum goipm_omp_fact {
  GOIPM_OMP_GCC = 1 << 0, /* regions were measured on this runtime */
  GOIPM_OMP_LLVM = 1 << 1,
  GOIPM_OMP_OFF = 1 << 2,        /* a region ran with the module off */
  GOIPM_OMP_OTHER_TOOL = 1 << 3, /* OMPT went to another tool */
  GOIPM_OMP_LLVM_RAN = 1 << 4,   /* LLVM's runtime was given a region, which it may not have reported */
  GOIPM_OMP_NO_ROOM = 1 << 5,    /* a thread or a task went unrecorded */
  GOIPM_OMP_STRAY_KNOWN = 1 << 6,
  GOIPM_OMP_LEAGUE = 1 << 7,  /* the teams of a teams construct ran side by side */
  GOIPM_OMP_HELPERS = 1 << 8, /* target tasks ran on the helper threads of LLVM's runtime */
};

enum { GOIPM_OMP_ROUTINES = 16 };

/* The evidence on whether threads ran unseen. It is kept with the module off, too. */
struct goipm_omp_census {
  uint32_t facts;
  uint32_t created; /* threads that the application started, those of OpenMP included */
  uint32_t workers; /* threads that have served in a team */
  uint32_t ended;   /* those of them that ended within the window */
  /* Nanoseconds within the window: the CPU time of all but the workers and the main thread, and the time for which
     workers ran teams of a league or target tasks. */
  int64_t stray;
  uint64_t routines[GOIPM_OMP_ROUTINES]; /* no longer filled */
};

#endif
