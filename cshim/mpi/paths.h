/* Call paths. An event's site stands for a whole path where it is the number of a frame (goipm_state.h). */
#ifndef GOIPM_PATHS_H
#define GOIPM_PATHS_H

#include "goipm_walk.h"

#pragma GCC visibility push(hidden)

/* The most frames of a path; 0 while only sites are kept. */
extern unsigned path_depth;

/* Takes up the table of frames, if the core has made one. */
void paths_start(void);

/* Returns the site that stands for these, the innermost first; that one itself if there is no room. */
uintptr_t path_of(const uintptr_t *sites, unsigned count, bool cut);

#if defined(__x86_64__)
/* Returns the site that stands for the path of the call in progress, or else site (walk.c). sp and bp are those of the
   wrapper's caller. */
uintptr_t walked_path(uintptr_t site, uintptr_t sp, uintptr_t bp);
#else
#define walked_path(site, sp, bp) ((void)(bp), site)
#endif

#pragma GCC visibility pop

#endif
