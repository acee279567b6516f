/* What jumps.c knows of the thread's call. */
#ifndef GOIPM_JUMPS_H
#define GOIPM_JUMPS_H

#include <stdbool.h>

#pragma GCC visibility push(hidden)

/* Whether the thread is in the profiler, or in a call such as MPI_Init and MPI_Finalize, whose time does not count. */
bool goipm_is_in_overhead(void);

#pragma GCC visibility pop

#endif
