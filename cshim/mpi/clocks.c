/* Compares each rank's CLOCK_MONOTONIC with the first rank's, down a binomial tree. A rank asks its parent for the
   time: the answer was true at some instant of the round trip, so the shortest trip bounds the error best. */
#include <string.h>
#include <unistd.h>

#include "goipm_trace.h"
#include "job.h"

enum { TAG = 2, TRIPS = 16 };

struct answer {
  int64_t now;
  struct goipm_offset offset;
  char host[64];
};

static void answer_child(MPI_Comm ours, int child, struct answer *mine) {
  for (char again = 1; again;) {
    mine->now = (int64_t)goipm_monotonic();
    if (mpi.Send(mine, sizeof *mine, MPI_BYTE, child, TAG, ours) != MPI_SUCCESS ||
        mpi.Recv(&again, 1, MPI_BYTE, child, TAG, ours, MPI_STATUS_IGNORE) != MPI_SUCCESS)
      return;
  }
}

/* Leaves mine->offset.at 0 if there was no answer. The first answer comes unasked, when the parent is ready. */
static void ask_parent(MPI_Comm ours, int parent, struct answer *mine) {
  int64_t shortest = INT64_MAX, asked = 0;
  char again = 1;
  for (int trip = 0; again; trip++) {
    struct answer theirs;
    if (mpi.Recv(&theirs, sizeof theirs, MPI_BYTE, parent, TAG, ours, MPI_STATUS_IGNORE) != MPI_SUCCESS) return;
    int64_t now = (int64_t)goipm_monotonic(), took = now - asked;
    again = trip < TRIPS && theirs.offset.at;
    if (trip > 0 && took < shortest) {
      shortest = took;
      mine->offset = theirs.offset;
      mine->offset.at = asked + took / 2;
      /* The name alone would not do: a container may have a clock of its own. */
      if (strcmp(mine->host, theirs.host) == 0 && asked <= theirs.now && theirs.now <= now) {
        again = 0;
      } else {
        mine->offset.ahead += mine->offset.at - theirs.now;
        mine->offset.error += took - took / 2;
      }
    }
    asked = (int64_t)goipm_monotonic();
    if (mpi.Send(&again, 1, MPI_BYTE, parent, TAG, ours) != MPI_SUCCESS) return;
  }
}

void align_clocks(MPI_Comm ours) {
  static struct goipm_offset *offsets;
  int rank, size;
  if (ours == MPI_COMM_NULL || mpi.Comm_rank(ours, &rank) != MPI_SUCCESS || mpi.Comm_size(ours, &size) != MPI_SUCCESS)
    return;
  struct answer mine = {0};
  gethostname(mine.host, sizeof mine.host - 1);
  int64_t step = 1;
  while (step <= rank) step *= 2;
  if (rank == 0) {
    mine.offset.at = (int64_t)goipm_monotonic();
  } else {
    ask_parent(ours, rank - (int)(step / 2), &mine);
  }
  for (; rank + step < size; step *= 2) answer_child(ours, rank + (int)step, &mine);

  if (!offsets) offsets = goipm_state_add(GOIPM_SECTION_TRACE, 0, 2 * sizeof *offsets);
  if (offsets) offsets[offsets[0].at != 0] = mine.offset;
}
