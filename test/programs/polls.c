/* Loops of empty polls. With -DSTAND_IN this is instead a PMPI tool whose MPI_Iprobe is brief on any machine, and finds
   nothing. The tag asks it to take so many microseconds; with one of FOUND or more it finds a message. */
#include <mpi.h>

#include "own.h"

enum { FOUND = 30000 };

#ifdef STAND_IN
int MPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status) {
  (void)source, (void)comm;
  if (tag % FOUND) {
    double start = own_now(), took;
    while ((took = own_now() - start) < tag % FOUND * 1e-6) continue;
    own_add(took, "slow");
  }
  if ((*flag = tag >= FOUND)) memset(status, 0, sizeof *status);
  return MPI_SUCCESS;
}
#else
#include <signal.h>

enum { POLLS = 200000, LARGE = 1 << 20, FEW = 40 };
static char data[LARGE];
static int rank, flag;
#define WORLD MPI_COMM_WORLD

/* All of them have one site. */
static __attribute__((noinline)) void probe(int times, int every, int tag) {
  for (int i = 1; i <= times; i++) MPI_Iprobe(rank, i % every ? 0 : tag, WORLD, &flag, MPI_STATUS_IGNORE);
}

static void every_kind(void) {
  MPI_Request requests[FEW];
  MPI_Message message;
  int places[FEW], done;
  for (int k = 0; k < FEW; k++) MPI_Irecv(data + k, 1, MPI_CHAR, !rank, 1, WORLD, &requests[k]);
  probe(POLLS, 1, 0);
  for (int i = 0; i < POLLS; i++) MPI_Improbe(rank, 0, WORLD, &flag, &message, MPI_STATUS_IGNORE);
  for (int i = 0; i < POLLS; i++) MPI_Test(requests, &flag, MPI_STATUS_IGNORE);
  for (int i = 0; i < POLLS; i++) MPI_Testany(FEW, requests, places, &flag, MPI_STATUS_IGNORE);
  for (int i = 0; i < POLLS; i++) MPI_Testall(2, requests, &flag, MPI_STATUSES_IGNORE);
  for (int i = 0; i < POLLS; i++) MPI_Testsome(2, requests, &done, places, MPI_STATUSES_IGNORE);
  MPI_Barrier(WORLD);
  for (int k = 0; k < FEW; k++) MPI_Send(data + FEW, 1, MPI_CHAR, !rank, 1, WORLD);
  for (int k = 0; k < FEW; k += flag, own_add(1, "last")) MPI_Testany(FEW, requests, places, &flag, MPI_STATUS_IGNORE);
}

static void probe_in(const char *region) {
  MPI_Pcontrol(1, region);
  probe(POLLS, 1, 0);
  MPI_Pcontrol(-1, region);
}

/* The last is a send whose end no request shows. */
static void beside_large_transfers(int buffered) {
  static char other[LARGE + MPI_BSEND_OVERHEAD];
  MPI_Request request;
  MPI_Irecv(data, LARGE, MPI_CHAR, rank, 1, WORLD, &request);
  probe_in("receive");
  MPI_Send(&flag, 0, MPI_CHAR, rank, 1, WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  probe_in("after_receive");

  MPI_Send_init(other, LARGE, MPI_CHAR, rank, 1, WORLD, &request);
  MPI_Start(&request);
  probe_in("persistent_send");
  MPI_Recv(data, LARGE, MPI_CHAR, rank, 1, WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
  probe_in("after_persistent_send");

  MPI_Win window;
  void *base;
  MPI_Win_allocate(LARGE, 1, MPI_INFO_NULL, WORLD, &base, &window);
  probe_in("window");
  MPI_Win_free(&window);
  probe_in("after_window");

  if (buffered) {
    MPI_Buffer_attach(other, sizeof other);
    MPI_Bsend(data, LARGE, MPI_CHAR, rank, 1, WORLD);
  } else {
    MPI_Isend(other, LARGE, MPI_CHAR, rank, 1, WORLD, &request);
    MPI_Request_free(&request);
  }
  probe_in("unseen_send");
  MPI_Recv(data, LARGE, MPI_CHAR, rank, 1, WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  if (!strcmp(argv[1], "every_kind")) every_kind();
  if (!strcmp(argv[1], "beside_freed")) beside_large_transfers(0);
  if (!strcmp(argv[1], "beside_buffered")) beside_large_transfers(1);
  if (!strcmp(argv[1], "brief")) probe(POLLS, 1, 0);
  if (!strcmp(argv[1], "slow_and_empty")) probe(10 * POLLS, POLLS / 5, 4000);
  if (!strcmp(argv[1], "often_slow")) probe(10 * POLLS, 997, 50);
  if (!strcmp(argv[1], "slow_and_found")) probe(POLLS, POLLS, FOUND + 25000);
  if (!strcmp(argv[1], "killed")) {
    probe(POLLS, 1, 0);
    MPI_Barrier(WORLD);
    raise(SIGKILL);
  }
  MPI_Finalize();
}
#endif
