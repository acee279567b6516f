/* Nanoseconds for small messages between two ranks, where what one rank adds also delays the other. */
#include "percall.h"

enum { BURST = 64 };
static double sent[BURST], received[BURST];
static int me, other;

/* For one way. */
static void ping_pong(unsigned i) {
  for (int sender = 0; sender < 2; sender++) {
    if (me == sender) {
      MPI_Send(sent, 1, MPI_DOUBLE, other, 0, MPI_COMM_WORLD);
    } else {
      MPI_Recv(received, 1, MPI_DOUBLE, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
  }
}

/* For one message of a burst, which the receiver then acknowledges. */
static void message_rate(unsigned i) {
  MPI_Request open[BURST];
  if (me == 0) {
    for (int m = 0; m < BURST; m++) MPI_Isend(&sent[m], 1, MPI_DOUBLE, other, 0, MPI_COMM_WORLD, &open[m]);
    MPI_Waitall(BURST, open, MPI_STATUSES_IGNORE);
    MPI_Recv(received, 0, MPI_DOUBLE, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  } else {
    for (int m = 0; m < BURST; m++) MPI_Irecv(&received[m], 1, MPI_DOUBLE, other, 0, MPI_COMM_WORLD, &open[m]);
    MPI_Waitall(BURST, open, MPI_STATUSES_IGNORE);
    MPI_Send(sent, 0, MPI_DOUBLE, other, 0, MPI_COMM_WORLD);
  }
}

/* For all three calls. */
static void exchange(unsigned i) {
  MPI_Request both[2];
  MPI_Irecv(received, 1, MPI_DOUBLE, other, 0, MPI_COMM_WORLD, both);
  MPI_Isend(sent, 1, MPI_DOUBLE, other, 0, MPI_COMM_WORLD, both + 1);
  MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &me);
  other = 1 - me;
  measure("ping_pong", ping_pong, 1024, 2);
  measure("message_rate", message_rate, 64, BURST);
  measure("exchange", exchange, 1024, 1);
  MPI_Finalize();
}
