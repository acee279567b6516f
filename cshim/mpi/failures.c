#include "failures.h"

#include <string.h>

/* A callback may return any number, and Open MPI raises an error of its own on MPI_COMM_WORLD when it is asked about
   one that it does not know. Its own codes are their classes. */
int class_of(int error) {
  int class = error;
#ifndef OPEN_MPI
  if (!strstr(library->version, "Open MPI") && mpi.Error_class(error, &class) != MPI_SUCCESS) class = MPI_ERR_OTHER;
#endif
  return class;
}

int look_at_failure(const struct goipm_event *event, int result) {
  /* The note may be that of an earlier call, which had no results to read or was left by a jump. */
  if (result == MPI_SUCCESS && goipm_local.raised_in == event->start) result = goipm_local.raised;
  goipm_local.raised = 0;
  note_truncation(result);
  return result;
}

/* What reached the buffer cannot be known: Open MPI's status has the message's length, and MPICH's may have any. */
bool note_truncation(int error) {
  static bool warned;
  if (error == MPI_SUCCESS || class_of(error) != MPI_ERR_TRUNCATE) return false;
  if (!__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED))
    goipm_warn(
        "some messages were truncated, being longer than the buffer that received them; their bytes count as "
        "sent, but not as received");
  return true;
}
