/* Sequences of calls that are known by construction. Usage: flow CASE STEPS, on 2 ranks. */
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static int rank, other, steps;
static char out[4096], in[4096];
static volatile int returns; /* keeps calls from becoming jumps */

static __attribute__((noipa)) void sum(void) {
  MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  returns++;
}

static __attribute__((noipa)) void solve(int rounds) {
  for (int i = 0; i < rounds; i++) sum();
  returns++;
}

static __attribute__((noipa)) void converged(void) {
  sum();
  returns++;
}

static void regular(void) {
  MPI_Request request, lasting[2];
  MPI_Send_init(out, 24, MPI_CHAR, other, 3, MPI_COMM_WORLD, &lasting[0]);
  MPI_Recv_init(in, 99, MPI_CHAR, other, 3, MPI_COMM_WORLD, &lasting[1]);
  for (int step = 0; step < steps; step++) {
    int found;
    MPI_Iprobe(other, 9, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Irecv(in, sizeof in, MPI_CHAR, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &request);
    MPI_Send(out, 100 * (rank + 1) + step % 3, MPI_CHAR, other, 1, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Sendrecv(out, 8 + rank, MPI_CHAR, other, 2, in, 99, MPI_CHAR, other, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Startall(2, lasting);
    MPI_Waitall(2, lasting, MPI_STATUSES_IGNORE);
    solve(3 + step % 4);
    converged();
  }
}

static void *own_sizes(void *unused) {
  for (int step = 0; step < steps; step++) MPI_Send(out, 1 + step % 5, MPI_CHAR, 0, 4, MPI_COMM_SELF);
  return unused;
}

/* A second thread sends to the first, which polls as often as it takes. */
static void threads(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, own_sizes, NULL);
  for (int step = 0; step < steps; step++) {
    MPI_Request request;
    MPI_Irecv(in, 99, MPI_CHAR, 0, 4, MPI_COMM_SELF, &request);
    for (int done = 0, polls = 0; !done; polls++) {
      if (polls > 100) sched_yield();
      MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
  }
  pthread_join(thread, NULL);
}

static void irregular(void) {
  for (int step = 0; step < steps; step++)
    MPI_Sendrecv(out, rand() % 4096, MPI_CHAR, 0, 5, in, 4096, MPI_CHAR, 0, 5, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

static void killed(void) {
  regular();
  if (rank == 1) raise(SIGKILL);
  MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, strcmp(argv[1], "threads") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  other = 1 - rank;
  steps = atoi(argv[2]);
#define CASE(name) \
  if (strcmp(argv[1], #name) == 0) name()
  CASE(regular);
  CASE(threads);
  CASE(irregular);
  CASE(killed);
  MPI_Finalize();
}
