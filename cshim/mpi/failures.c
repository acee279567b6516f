#include "failures.h"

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
  int class;
  if (error == MPI_SUCCESS || mpi.Error_class(error, &class) != MPI_SUCCESS || class != MPI_ERR_TRUNCATE) return false;
  if (!__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED))
    goipm_warn(
        "some messages were truncated, being longer than the buffer that received them; their bytes count as "
        "sent, but not as received");
  return true;
}
