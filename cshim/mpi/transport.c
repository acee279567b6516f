/* The gather's messages. A rank may wait here for long, so it takes signals as the application would. */
#include <limits.h>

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

const struct goipm_transport *transport_over(MPI_Comm ours) {
  static struct goipm_transport transport = {.send = send_to, .probe = probe_from, .receive = receive_from};
  if (ours == MPI_COMM_NULL) return NULL;
  comm = ours;
  mpi.Comm_rank(comm, &transport.rank);
  mpi.Comm_size(comm, &transport.size);
  return &transport;
}
