/* Jobs that end badly, or not at all. Each makes 10 barriers first. Ranks that stay print "ready RANK PID". */
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static int rank, size, word;

static void ready(void) {
  printf("ready %d %d\n", rank, getpid());
  fflush(stdout);
}

static void receive_from(int peer) { MPI_Recv(&word, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); }

/* Rank 0 waits for rank 1, which meets its fate. */
static void die(const char *how) {
  if (rank != 1) {
    mkdir("waiting", 0700);
    receive_from(1);
  }
  while (rmdir("waiting") != 0) usleep(1000);
  sleep(1);
  if (!strcmp(how, "crash")) raise(SIGSEGV);
  if (!strcmp(how, "abort")) MPI_Abort(MPI_COMM_WORLD, 3);
  exit(3);
}

/* Calls as fast as it can, and keeps the number that have returned in the file count.RANK. */
static __attribute__((noinline)) void race(void) {
  char name[32];
  snprintf(name, sizeof name, "count.%d", rank);
  int fd = open(name, O_RDWR | O_CREAT, 0600);
  if (ftruncate(fd, sizeof(long)) != 0) abort();
  volatile long *count = mmap(NULL, sizeof *count, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  static char data[512];
  for (;; ++*count) {
    MPI_Send(data, (int)(*count % 512), MPI_CHAR, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    if (*count == 100000) ready();
  }
}

/* The last rank works 10 times as long as the others, until the file "stop" appears. */
static void lag(void) {
  for (int step = 0, stop = 0; !stop; step++) {
    usleep(rank == size - 1 ? 100000 : 10000);
    int seen = access("stop", F_OK) == 0;
    MPI_Allreduce(&seen, &stop, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    if (step == 10) ready();
  }
}

static void spawn(char *program) {
  MPI_Comm other;
  MPI_Comm_get_parent(&other);
  if (other == MPI_COMM_NULL) {
    MPI_Comm_spawn(program, (char *[]){"spawn", NULL}, 3, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
                   MPI_ERRCODES_IGNORE);
  }
  MPI_Comm_disconnect(&other);
}

/* Looks at whatever comes first, which must be the neighbour's message and none of the profiler's. It probes, since
   MPICH 5.0 over UCX can hang in a wildcard receive of a message that is already there. */
static void wildcard(void) {
  MPI_Status status;
  MPI_Request requests[2];
  MPI_Isend(&rank, 1, MPI_INT, (rank + 1) % size, 7, MPI_COMM_WORLD, &requests[0]);
  MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
  if (status.MPI_SOURCE != (rank + size - 1) % size || status.MPI_TAG != 7) MPI_Abort(MPI_COMM_WORLD, 4);
  MPI_Irecv(&word, 1, MPI_INT, status.MPI_SOURCE, 7, MPI_COMM_WORLD, &requests[1]);
  for (int i = 0; i < 2; i++) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

/* Rank 2 never comes to MPI_Init, in which the others wait for it. */
static void stay_away(void) {
  const char *text = getenv("OMPI_COMM_WORLD_RANK");
  rank = atoi(text ? text : getenv("PMI_RANK"));
  ready();
  while (rank == 2) pause();
}

int main(int argc, char **argv) {
  if (argc > 1 && !strcmp(argv[1], "absent")) stay_away();
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const char *fate = argc > 1 ? argv[1] : "finish";
  wildcard();
  for (int i = 0; i < 10; i++) MPI_Barrier(MPI_COMM_WORLD);
  if (!strcmp(fate, "ring")) {
    ready();
    receive_from((rank + 1) % size);
  } else if (!strcmp(fate, "forgotten")) {
    ready();
    if (rank == 0) receive_from(1);
  } else if (!strcmp(fate, "quit")) {
    return 3;
  } else if (!strcmp(fate, "race")) {
    race();
  } else if (!strcmp(fate, "lag")) {
    lag();
  } else if (!strcmp(fate, "spawn")) {
    spawn(argv[0]);
  } else if (strcmp(fate, "finish")) {
    die(fate);
  }
  return MPI_Finalize();
}
