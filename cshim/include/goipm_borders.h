/* What lets a thread pass a region's border without entering the core. Such a border is quick; one that the core
   handles is measured, since it reads the CPU time and the counters. internal/record/borders is generated from this.

   Only the clocks lie in the state file. The rest is the process's own, and holds addresses. */
#ifndef GOIPM_BORDERS_H
#define GOIPM_BORDERS_H

#include <stdint.h>

enum {
  GOIPM_MOST_KNOWN = 32768, /* twice the most regions */
  GOIPM_QUICK_FRAMES = 64,
  GOIPM_MOVES = 2048,
  GOIPM_BY_STARTER = 1, /* the thread that started MPI */
  GOIPM_BY_OTHER = 2,
};

/* Runs while any thread is in the region. It fills a cache line, and is changed without a lock. */
struct goipm_region_clock {
  uint64_t inside; /* threads */
  uint64_t since;  /* the tick up to which wall is complete */
  uint64_t wall;   /* ticks; this and since are written only by a thread that is alone inside */
  uint64_t exits;
  uint64_t quick; /* GOIPM_BY_STARTER and GOIPM_BY_OTHER: who may enter without the core */
  /* The core's own: threads' ticks in quick visits, and the nanoseconds of CPU time that fell to those. */
  uint64_t shared, user, system;
};

struct goipm_known_region {
  uint64_t name;  /* hashed */
  uint64_t clock; /* its address; written last, and 0 in a free place */
  uint32_t parent, region;
};

struct goipm_region_table {
  uint32_t followed; /* the main thread's region, which is also that of threads in none of their own */
  uint32_t spare[15];
  uint32_t open;                                     /* quick borders are allowed */
  uint32_t mask;                                     /* of places in known */
  uint32_t crowded;                                  /* an unknown nested name counts as the region around it */
  struct goipm_known_region further;                 /* what an unknown top-level name counts as, once there is that */
  struct goipm_known_region known[GOIPM_MOST_KNOWN]; /* probed upwards from the place of name and parent */
};

extern struct goipm_region_table goipm_region_table; /* thread.c */

/* An entry into a region that the core has not yet heard of. */
struct goipm_quick_frame {
  uint64_t name;
  uint64_t clock; /* 0 if it counts as the region around it */
  uint64_t entered;
  uint32_t region, outer;
};

struct goipm_move {
  uint32_t after;  /* ticks since began */
  uint16_t own;    /* the thread's region from then on; 0 if it follows the main thread */
  uint16_t region; /* own, or else the main thread's at that time */
};

/* A thread's quick borders since its last measured one. At that the core takes over the frames, and sets all anew. */
struct goipm_borders {
  uint32_t own; /* as in a move */
  uint32_t depth, used;
  uint32_t room, shown; /* how many frames there may be, and how many of those are kept apart */
  uint32_t spare;
  uint64_t began;
  uint64_t span;     /* a border so many ticks after began is measured */
  uint64_t switched; /* the clock of pcontrol_on or pcontrol_off, which stands still during the first frame; or 0 */
  struct goipm_quick_frame frames[GOIPM_QUICK_FRAMES];
  struct goipm_move moves[GOIPM_MOVES];
};

/* The data of GOIPM_OP_REGION and GOIPM_OP_PCONTROL. */
struct goipm_border_data {
  struct goipm_region_table *table;
  struct goipm_borders *borders;
};

#endif
