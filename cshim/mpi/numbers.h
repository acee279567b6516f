/* The numbers by which a trace knows communicators, windows and files. All members give one the same number, and
   send no message to agree on it. Nothing here calls MPI. */
#ifndef GOIPM_NUMBERS_H
#define GOIPM_NUMBERS_H

#include "call.h"

#pragma GCC visibility push(hidden)

GOIPM_INLINE uint64_t mix(uint64_t hash, uint64_t more) { return scatter(hash ^ hash >> 32) + scatter(more); }

/* Never 0, which stands for an unknown one. */
GOIPM_INLINE uint32_t number_of(uint64_t hash) { return (uint32_t)(scatter(hash ^ hash >> 32) >> 32) | 1; }

/* Returns how often it has been given this key, this time included, or 0 if it has been given too many keys. */
uint64_t count_key(uint64_t key);

/* For handles on which nothing can be hung: files, and communicators that MPI_Comm_idup has not finished. */
void note_handle(uintptr_t handle, uint64_t value);

/* Returns 0 for a handle that has no note. */
uint64_t note_of(uintptr_t handle, bool drop);

#pragma GCC visibility pop

#endif
