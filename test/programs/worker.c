/* One thread starts MPI and another makes calls. Usage: worker CASE, on 2 ranks. */
#include <mpi.h>
#include <signal.h>

#include "own.h"

static int rank, word;

static void barrier(void) {
  double start = own_now();
  MPI_Barrier(MPI_COMM_WORLD);
  own_add(own_now() - start, "mpi");
}

static void *unbalanced(void *fate) {
  MPI_Pcontrol(1, "steps");
  for (int i = 0; i < 10; i++) usleep(rank ? 10000 : 30000), barrier();
  MPI_Pcontrol(-1, "steps");
  if (fate) barrier(), usleep(100000), raise(SIGKILL);
  return NULL;
}

static void *listen_for_the_end(void *unused) {
  for (int i = 0; i < 5; i++) MPI_Barrier(MPI_COMM_SELF);
  MPI_Recv(&word, 1, MPI_INT, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return unused;
}

int main(int argc, char **argv) {
  pthread_t thread;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &word);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  barrier();
  if (strcmp(argv[1], "listener") == 0) {
    pthread_create(&thread, NULL, listen_for_the_end, NULL);
    for (double end = own_clock(CLOCK_THREAD_CPUTIME_ID) + 0.3; own_clock(CLOCK_THREAD_CPUTIME_ID) < end;) continue;
    MPI_Send(&rank, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
  } else if (strcmp(argv[1], "sleeper") == 0) {
    pthread_create(&thread, NULL, listen_for_the_end, NULL);
    usleep(500000);
    MPI_Send(&rank, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
  } else {
    pthread_create(&thread, NULL, unbalanced, strcmp(argv[1], "killed") == 0 ? argv : NULL);
  }
  pthread_join(thread, NULL);
  if (strcmp(argv[1], "steps") == 0) usleep(rank ? 0 : 50000), barrier();
  MPI_Finalize();
}
