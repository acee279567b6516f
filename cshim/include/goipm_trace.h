/* What the MPI shim leaves for the trace module. record/offset is generated from it. */
#ifndef GOIPM_TRACE_H
#define GOIPM_TRACE_H

#include <stdint.h>

/* A GOIPM_SECTION_TRACE section holds two: one from MPI_Init and one from MPI_Finalize. All are nanoseconds. */
struct goipm_offset {
  int64_t at;    /* this rank's CLOCK_MONOTONIC; 0 until the comparison is made */
  int64_t ahead; /* of the first rank's */
  int64_t error; /* ahead is off by no more than this */
};

#endif
