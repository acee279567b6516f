/* The MPI shims' walk up the stack, for calls that are not MPI's. */
#ifndef GOIPM_WALK_H
#define GOIPM_WALK_H

#include "goipm.h"

/* What a function gives the walk as its caller's bp. */
#if defined(__x86_64__)
#define CALLERS_BP (*(const uintptr_t *)__builtin_frame_address(0))
#else
#define CALLERS_BP 0
#endif

/* Each shim exports this, and it needs no MPI. It returns the site that stands for the path of the call in progress, or
   else site, which is its return address. The thread must have a slot, and be outside MPI. */
GOIPM_API uintptr_t goipm_walk(uintptr_t site, uintptr_t sp, uintptr_t bp);

/* Of the table of frames. Two shims may be adding to it, so this is libgoipm.so's. */
extern GOIPM_API unsigned goipm_frames_used;

#endif
