/* Runs whose trace is known by construction. Usage: trace CASE. Delays are sleeps, and the program notes when its ranks
 * came. */
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "own.h"

enum { LARGE = 1 << 20, DELAY_US = 400000 };
static int rank, size;
static char out[LARGE], in[LARGE];

static void let_be_late(int late) {
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == late) usleep(DELAY_US);
}

/* The time of day, which a time namespace leaves alone. */
static void note_arrival(const char *call) { own_add(own_clock(CLOCK_REALTIME), "%s: arrival of %d", call, rank); }

/* On 2 ranks, each function below waits once for a whole delay. */
static void waits(void) {
  MPI_Comm reversed;
  MPI_Request request;
  int done = 0, index;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
  MPI_Pcontrol(1, "waits");

  let_be_late(1); /* MPI_Recv, where world rank 1 is rank 0 */
  note_arrival("MPI_Recv");
  if (rank == 0) MPI_Recv(in, 8, MPI_BYTE, 0, 1, reversed, MPI_STATUS_IGNORE);
  if (rank == 1) MPI_Send(out, 8, MPI_BYTE, 1, 1, reversed);

  let_be_late(0); /* MPI_Ssend, for a wildcard */
  note_arrival("MPI_Ssend");
  if (rank == 1) MPI_Ssend(out, LARGE, MPI_BYTE, 1, 2, reversed);
  if (rank == 0) MPI_Irecv(in, LARGE, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &request);
  if (rank == 0) MPI_Wait(&request, MPI_STATUS_IGNORE);

  if (rank == 0) { /* a receive that takes no message */
    MPI_Irecv(in, 8, MPI_BYTE, 1, 3, MPI_COMM_WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Recv_init(in, 8, MPI_BYTE, 1, 3, MPI_COMM_WORLD, &request);
  }
  let_be_late(1); /* MPI_Waitany, on a persistent request */
  if (rank == 0) MPI_Start(&request);
  note_arrival("MPI_Waitany");
  if (rank == 1) MPI_Send(out, 8, MPI_BYTE, 0, 3, MPI_COMM_WORLD);
  if (rank == 0) {
    MPI_Waitany(1, &request, &index, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
  }

  let_be_late(0); /* MPI_Mprobe */
  note_arrival("MPI_Mprobe");
  if (rank == 0) MPI_Send(out, 8, MPI_BYTE, 1, 4, MPI_COMM_WORLD);
  if (rank == 1) {
    MPI_Message message;
    MPI_Mprobe(MPI_ANY_SOURCE, 4, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 8, MPI_BYTE, &message, MPI_STATUS_IGNORE);
  }

  let_be_late(1); /* MPI_Bcast */
  note_arrival("MPI_Bcast");
  MPI_Bcast(in, 8, MPI_BYTE, 0, reversed);

  let_be_late(0); /* MPI_Waitall, on a collective */
  if (rank == 0) note_arrival("MPI_Waitall");
  MPI_Iallreduce(out, in, 1, MPI_INT, MPI_SUM, reversed, &request);
  if (rank == 1) note_arrival("MPI_Waitall");
  MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);

  let_be_late(1); /* MPI_Test, which has only a part of the delay: the rest lies between the polls */
  note_arrival("MPI_Test");
  double before = own_clock(CLOCK_THREAD_CPUTIME_ID);
  if (rank == 1) MPI_Send(out, 8, MPI_BYTE, 0, 5, MPI_COMM_WORLD);
  if (rank == 0) MPI_Irecv(in, 8, MPI_BYTE, 1, 5, MPI_COMM_WORLD, &request);
  while (rank == 0 && !done) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  if (rank == 0) own_add(own_clock(CLOCK_THREAD_CPUTIME_ID) - before, "CPU time of polling");

  MPI_Pcontrol(-1, "waits");
  MPI_Comm_free(&reversed);
}

/* The last rank keeps all others waiting. */
static void last_is_late(void) {
  let_be_late(size - 1);
  note_arrival("MPI_Allreduce");
  MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void one_sided(void) {
  MPI_Win window;
  char *memory;
  MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
  MPI_Win_fence(0, window);
  for (int i = 0; i < 7; i++) MPI_Put(out, 1, MPI_BYTE, 1 - rank, i, 1, MPI_BYTE, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
}

static void *exchange(void *tag) {
  char mine = 0, theirs;
  for (int i = 0; i < 20; i++)
    MPI_Sendrecv(&mine, 1, MPI_BYTE, 1 - rank, (int)(long)tag, &theirs, 1, MPI_BYTE, 1 - rank, (int)(long)tag,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return NULL;
}

static void threads(void) {
  pthread_t other;
  pthread_create(&other, NULL, exchange, (void *)1);
  exchange((void *)2);
  pthread_join(other, NULL);
}

enum { THREADS = 4, BURSTS = 20, BURST = 200 };
static MPI_Comm parents[THREADS];

/* Threads make communicators at once, and are given each other's request handles and numbers all the time. */
static void *bursts(void *number) {
  int thread = (int)(long)number, sent = 0, got[BURST], index, done;
  MPI_Request requests[2 * BURST];
  MPI_Status statuses[2 * BURST];
  MPI_Comm comm;
  MPI_Comm_dup(parents[thread], &comm);
  for (int burst = 0; burst < BURSTS; burst++) {
    for (int i = 0; i < BURST; i++) {
      int source = (i + thread) % 2 ? MPI_ANY_SOURCE : 1 - rank, tag = i % 3 ? i % 5 : MPI_ANY_TAG;
      MPI_Irecv(&got[i], 1, MPI_INT, source, tag, comm, &requests[2 * i]);
      MPI_Isend(&sent, 1, MPI_INT, 1 - rank, i % 5, comm, &requests[2 * i + 1]);
      if (thread == 1) MPI_Testany(2 * i + 2, requests, &index, &done, statuses);
      if (thread == 2) MPI_Test(&requests[2 * i], &done, statuses);
    }
    for (int i = 0; i < 2 * BURST && thread == 3; i++) MPI_Wait(&requests[i], statuses);
    MPI_Waitall(2 * BURST, requests, statuses);
  }
  MPI_Comm_free(&comm);
  return NULL;
}

static void many_threads(void) {
  pthread_t others[THREADS];
  for (int i = 0; i < THREADS; i++) MPI_Comm_dup(MPI_COMM_WORLD, &parents[i]);
  for (long i = 0; i < THREADS; i++) pthread_create(&others[i], NULL, bursts, (void *)(rank ? i : THREADS - 1 - i));
  for (int i = 0; i < THREADS; i++) pthread_join(others[i], NULL);
}

/* Some megabytes of journal for each rank. */
static void busy(void) {
  for (int i = 0; i < 1000000; i++) MPI_Send(out, 8, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
}

static void small_files(void) {
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20});
  busy();
}

/* Puts a file of its own where the journal was, and prints that file's size at the end. */
static void closes(void) {
  char link[64], path[4096];
  struct stat status;
  int mine = open("results", O_WRONLY | O_CREAT, 0666), taken = 0;
  busy();
  for (int descriptor = 3; descriptor < 1024; descriptor++) {
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    memset(path, 0, sizeof path);
    if (readlink(link, path, sizeof path - 1) > 0 && strstr(path, ".journal")) taken += dup2(mine, descriptor) >= 0;
  }
  busy();
  if (fstat(mine, &status) == 0) printf("took %d, size %ld\n", taken, (long)status.st_size);
}

static void aborts(void) {
  busy();
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Abort(MPI_COMM_WORLD, 3);
}

static void halo(void) {
  MPI_Request requests[2];
  MPI_Irecv(in, 256, MPI_BYTE, rank, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(out, 256, MPI_BYTE, rank, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void to_nobody(void) { MPI_Send(out, 8, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD); }

/* The thread's CPU time, which other work on the machine disturbs less than the wall clock. */
static double now(void) { return own_clock(CLOCK_THREAD_CPUTIME_ID); }

/* The best of some rounds, each long enough to hold its share of the journal's writes. */
static void measure(const char *name, void (*step)(void), int calls) {
  enum { ROUNDS = 15, STEPS = 60000 };
  double best = 1e30;
  for (int round = 0; round < ROUNDS; round++) {
    double start = now();
    for (int i = 0; i < STEPS; i++) step();
    double took = now() - start;
    if (took < best) best = took;
  }
  printf("%s %.2f\n", name, 1e9 * best / STEPS / calls);
}

static void cost(void) {
  measure("send", to_nobody, 1);
  measure("halo", halo, 3);
}

int main(int argc, char **argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, strstr(argv[1], "threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  static const struct {
    const char *name;
    void (*run)(void);
  } cases[] = {{"waits", waits}, {"last_is_late", last_is_late}, {"one_sided", one_sided}, {"threads", threads},
               {"busy", busy},   {"small_files", small_files},   {"closes", closes},       {"aborts", aborts},
               {"cost", cost},   {"many_threads", many_threads}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    if (strcmp(argv[1], cases[i].name) == 0) cases[i].run();
  MPI_Finalize();
}
