/* Ranges of other libraries' markers, as regions (loader/ranges.c). Unlike a region, a range is ended without its
   name, and need not nest in those of another domain. None starts the profiler. */
#ifndef GOIPM_RANGES_H
#define GOIPM_RANGES_H

#include "goipm.h"

enum { GOIPM_RANGE_NAME = 256 }; /* bytes that count, with the zero */

/* The region is called prefix and name in a row; either may be NULL. domain is any address, or NULL. */
GOIPM_API void goipm_range_push(const void *domain, const char *prefix, const char *name);

/* Ends the calling thread's last range of that domain. */
GOIPM_API void goipm_range_pop(const void *domain);

/* For a range that any thread may end, at any time. The result is never 0. */
GOIPM_API uint64_t goipm_range_start(const char *prefix, const char *name);
GOIPM_API void goipm_range_end(uint64_t id);

/* A range of the program's own domain was left out. The report says so of the first. */
GOIPM_API void goipm_range_left_out(const char *prefix);

/* Whether the user has asked for the ranges of NVTX's named domains (loader/hooks.c). */
GOIPM_API bool goipm_wants_nvtx_domains(void);

/* Kokkos has loaded the adapter (loader/kokkos.c). */
GOIPM_API void goipm_kokkos_has_come(void);

#endif
