/* The gather's messages. A rank may wait here for long, so it takes signals as the application would. */
#include <limits.h>
#include <sys/mman.h>

#include "job.h"

enum { TAG = 1 };
static MPI_Comm comm;

static int send_to(int to, const void *data, size_t size) {
  if (size > INT_MAX) return MPI_ERR_OTHER;
  goipm_gate_pause();
  int error = mpi.Send(data, (int)size, MPI_BYTE, to, TAG, comm);
  goipm_gate_resume();
  return error;
}

static int probe_from(int from, size_t *size) {
  MPI_Status status;
  int count = 0;
  goipm_gate_pause();
  int error = mpi.Probe(from, TAG, comm, &status);
  goipm_gate_resume();
  if (!error) error = mpi.Get_count(&status, MPI_BYTE, &count);
  *size = count;
  return error;
}

static int receive_from(int from, void *data, size_t size) {
  goipm_gate_pause();
  int error = mpi.Recv(data, (int)size, MPI_BYTE, from, TAG, comm, MPI_STATUS_IGNORE);
  goipm_gate_resume();
  return error;
}

/* ---- Whether there can be a gather ---- */

enum fitness { BROKEN, NO_MEMORY, FIT };

/* MPI takes buffers for our messages, and ends the job if it cannot. */
static bool has_memory(void) {
  enum { ENOUGH = 16 << 20 };
  void *trial = mmap(NULL, ENOUGH, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (trial != MAP_FAILED) munmap(trial, ENOUGH);
  return trial != MAP_FAILED;
}

#ifdef OPEN_MPI

static void tell_broken(int64_t to) {
  static const int broken = BROKEN;
  MPI_Request request;
  if (mpi.Isend(&broken, 1, MPI_INT, (int)to, TAG, comm, &request) == MPI_SUCCESS) mpi.Request_free(&request);
}

/* Up a binomial tree and down again. With threads, a call that was broken off stays in Open MPI's list of waiters, and
   may hold the lock of its progress. MPI_Finalize still works and so does a small send, but a wait crashes or hangs.
   So such a rank tells its neighbours and waits for nothing, which no collective would allow. */
static int least_fitness(int least, int rank, int size) {
  int level = MPI_THREAD_SINGLE;
  int64_t first = 1;
  while (first <= rank) first *= 2;
  int parent = rank - (int)(first / 2);
  if (goipm_call_was_broken_off() && (concurrent || (mpi.Query_thread(&level), level != MPI_THREAD_SINGLE))) {
    if (rank > 0) tell_broken(parent);
    for (int64_t step = first; rank + step < size; step *= 2) tell_broken(rank + step);
    return BROKEN;
  }
  for (int64_t step = first; rank + step < size; step *= 2) {
    int theirs = BROKEN;
    mpi.Recv(&theirs, 1, MPI_INT, rank + (int)step, TAG, comm, MPI_STATUS_IGNORE);
    if (theirs < least) least = theirs;
  }
  if (rank > 0) {
    mpi.Send(&least, 1, MPI_INT, parent, TAG, comm);
    if (mpi.Recv(&least, 1, MPI_INT, parent, TAG, comm, MPI_STATUS_IGNORE) != MPI_SUCCESS) least = BROKEN;
  }
  for (int64_t step = first; rank + step < size; step *= 2) mpi.Send(&least, 1, MPI_INT, rank + (int)step, TAG, comm);
  return least;
}

#else

static int least_fitness(int mine, int rank, int size) {
  (void)rank, (void)size;
  int least;
  return mpi.Allreduce(&mine, &least, 1, MPI_INT, MPI_MIN, comm) == MPI_SUCCESS ? least : NO_MEMORY;
}

#endif

static bool all_are_fit(int rank, int size) {
  int least = least_fitness(has_memory() ? FIT : NO_MEMORY, rank, size);
  if (least != FIT)
    goipm_say("a rank has %s, so each writes a log of its own, and goipm parse merges them",
              least == BROKEN ? "broken off a call of MPI" : "run out of memory");
  return least == FIT;
}

const struct goipm_transport *transport_over(MPI_Comm ours) {
  static struct goipm_transport transport = {.send = send_to, .probe = probe_from, .receive = receive_from};
  if (ours == MPI_COMM_NULL) return NULL;
  comm = ours;
  mpi.Comm_rank(comm, &transport.rank);
  mpi.Comm_size(comm, &transport.size);
  return transport.size == 1 || all_are_fit(transport.rank, transport.size) ? &transport : NULL;
}
