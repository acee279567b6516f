/* Calls that fail. Their output arguments hold nothing that may be read, and their inputs nothing that MPI may be asked
   about. */
#ifndef GOIPM_FAILURES_H
#define GOIPM_FAILURES_H

#include "call.h"

#pragma GCC visibility push(hidden)

int look_at_failure(const struct goipm_event *event, int result);

/* The error of a call that has just returned result, which a handler may have turned into MPI_SUCCESS. */
GOIPM_INLINE int error_of(const struct call *call, int result) {
  return goipm_likely(!(result | goipm_local.raised)) ? MPI_SUCCESS : look_at_failure(call->event, result);
}

/* MPI_Error_class, which never raises an error. */
int class_of(int error);

/* Whether an error is that of a message longer than its buffer. If so, the report will say that bytes are missing. */
bool note_truncation(int error);

/* Before a call that makes an error handler. */
GOIPM_INLINE void watches(struct call *call, void **handler) { (void)call, *handler = goipm_watch_handler(*handler); }

#pragma GCC visibility pop

#endif
