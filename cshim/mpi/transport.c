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

/* MPI takes buffers for our messages, and ends the job if it cannot. */
static bool all_have_memory(MPI_Comm ours) {
  enum { ENOUGH = 16 << 20 };
  void *trial = mmap(NULL, ENOUGH, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  int mine = trial != MAP_FAILED, all = 0;
  if (mine) munmap(trial, ENOUGH);
  if (mpi.Allreduce(&mine, &all, 1, MPI_INT, MPI_MIN, ours) == MPI_SUCCESS && all) return true;
  goipm_say("a rank has run out of memory, so each writes a log of its own, and goipm parse merges them");
  return false;
}

const struct goipm_transport *transport_over(MPI_Comm ours) {
  static struct goipm_transport transport = {.send = send_to, .probe = probe_from, .receive = receive_from};
  if (ours == MPI_COMM_NULL) return NULL;
  comm = ours;
  mpi.Comm_rank(comm, &transport.rank);
  mpi.Comm_size(comm, &transport.size);
  return transport.size == 1 || all_have_memory(comm) ? &transport : NULL;
}
