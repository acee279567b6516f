/* Habits that could make a profiler's memory or log grow without end. Usage: bounds CASE N [CASE N ...]
   Rank 0 prints its peak memory in kB, and its CPU time in the cases. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int rank, ranks;
static char out[1 << 20], in[1 << 20];

/* With -rdynamic the profiler calls this one. Other ranks then surely come upon a folder whose mode is not yet set. */
int fchmod(int fd, mode_t mode) {
  usleep(50000);
  return syscall(SYS_fchmod, fd, mode);
}

static void sizes(long n) {
  for (long i = 0; i < n; i++) MPI_Bcast(out, i % sizeof out, MPI_BYTE, 0, MPI_COMM_SELF);
}

/* Each rank sends 1 to n bytes to each other one. */
static void all_pairs(long n) {
  for (int size = 1; size <= n; size++) {
    MPI_Request *requests = malloc(2 * ranks * sizeof *requests);
    for (int step = 1; step < ranks; step++) {
      MPI_Irecv(in + step * n, n, MPI_BYTE, (rank + ranks - step) % ranks, 0, MPI_COMM_WORLD, &requests[2 * step - 2]);
      MPI_Isend(out, size, MPI_BYTE, (rank + step) % ranks, 0, MPI_COMM_WORLD, &requests[2 * step - 1]);
    }
    MPI_Waitall(2 * ranks - 2, requests, MPI_STATUSES_IGNORE);
    free(requests);
  }
}

/* A receive of 5 bytes and a persistent send of 7 stay open throughout. */
static void forgotten_sends(long n) {
  MPI_Request request, patient, persistent;
  MPI_Irecv(in + 8, 8, MPI_BYTE, MPI_ANY_SOURCE, 1, MPI_COMM_SELF, &patient);
  MPI_Send_init(out, 7, MPI_BYTE, 0, 2, MPI_COMM_SELF, &persistent);
  for (long i = 0; i < n; i++) {
    MPI_Isend(out, 1, MPI_BYTE, 0, 0, MPI_COMM_SELF, &request);
    MPI_Recv(in, 1, MPI_BYTE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  }
  MPI_Send(out, 5, MPI_BYTE, 0, 1, MPI_COMM_SELF);
  MPI_Wait(&patient, MPI_STATUS_IGNORE);
  MPI_Start(&persistent);
  MPI_Recv(in, 7, MPI_BYTE, 0, 2, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  MPI_Wait(&persistent, MPI_STATUS_IGNORE);
}

static void forgotten_persistent(long n) {
  for (long i = 0; i < n; i++) {
    MPI_Request request;
    MPI_Send_init(out, 3, MPI_BYTE, 0, 0, MPI_COMM_SELF, &request);
    MPI_Start(&request);
    MPI_Recv(in, 3, MPI_BYTE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

static void persistent_requests(long n) {
  MPI_Request *requests = malloc(n * sizeof *requests);
  for (long i = 0; i < n; i++) MPI_Send_init(out, 3, MPI_BYTE, 0, 0, MPI_COMM_SELF, &requests[i]);
  for (long i = 0; i < n; i++) {
    MPI_Start(&requests[i]);
    MPI_Recv(in, 3, MPI_BYTE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    MPI_Request_free(&requests[i]);
  }
  free(requests);
}

/* n receives and n sends of 2 bytes, with one wait for all. */
static void open_requests(long n) {
  MPI_Request *requests = malloc(2 * n * sizeof *requests);
  for (long i = 0; i < n; i++) {
    MPI_Irecv(in, 2, MPI_BYTE, 0, 0, MPI_COMM_SELF, &requests[2 * i]);
    MPI_Isend(out, 2, MPI_BYTE, 0, 0, MPI_COMM_SELF, &requests[2 * i + 1]);
  }
  MPI_Waitall(2 * n, requests, MPI_STATUSES_IGNORE);
  free(requests);
}

static void *forget_and_exchange(void *n) {
  MPI_Request requests[2];
  char buffer[4];
  int tag = syscall(SYS_gettid) % 30000 + 3;
  MPI_Recv_init(buffer, 4, MPI_BYTE, MPI_ANY_SOURCE, tag, MPI_COMM_SELF, &requests[0]);
  for (long i = 0; i < (long)n; i++) {
    MPI_Start(&requests[0]);
    MPI_Isend(out, 4, MPI_BYTE, 0, tag, MPI_COMM_SELF, &requests[1]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  }
  return NULL;
}

static void threads_forget_sends(long n) {
  pthread_t threads[3];
  for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, forget_and_exchange, (void *)n);
  for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
}

static void regions_never_entered(long n) {
  for (long i = 0; i < n; i++) {
    char name[32];
    snprintf(name, sizeof name, "step %ld", i);
    MPI_Pcontrol(-1, name);
  }
}

static void regions_never_left(long n) {
  for (long i = 0; i < n; i++) {
    char name[32];
    snprintf(name, sizeof name, "depth %ld", i);
    MPI_Pcontrol(1, name);
  }
}

/* Each has the longest name, and a barrier. */
static void regions(long n) {
  for (long i = 0; i < n; i++) {
    char name[256];
    snprintf(name, sizeof name, "%0255ld", i);
    MPI_Pcontrol(1, name);
    MPI_Barrier(MPI_COMM_SELF);
    MPI_Pcontrol(-1, name);
  }
}

static void handles(long n) {
  for (long i = 0; i < n; i++) {
    MPI_Comm comm;
    MPI_Datatype type;
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Type_contiguous(3, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    MPI_Sendrecv(out, 1, type, 0, 0, in, 1, type, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
    MPI_Comm_free(&comm);
  }
}

static void files(long n) {
  for (long i = 0; i < n; i++) {
    char name[256];
    snprintf(name, sizeof name, "%d-%0200ld", rank, i);
    close(open(name, O_WRONLY | O_CREAT, 0600));
    unlink(name);
  }
}

static void *one_call(void *unused) {
  MPI_Barrier(MPI_COMM_SELF);
  return unused;
}

static void brief_threads(long n) {
  for (long i = 0; i < n; i++) {
    pthread_t thread;
    pthread_create(&thread, NULL, one_call, NULL);
    pthread_join(thread, NULL);
  }
}

#define TIMES4(x) x x x x
static void __attribute__((optimize("O0"))) sites(long n) {
  for (long i = 0; i < n; i++) {
    TIMES4(TIMES4(TIMES4(TIMES4(TIMES4(TIMES4(MPI_Barrier(MPI_COMM_SELF);))))))
  }
}

/* With -rdynamic, this sees the writes of the log. */
static enum { LET_PASS, REPORT, DIE } at_write;

static void report_writes(long n) { at_write = n ? REPORT : LET_PASS; }
static void die_at_write(long n) { at_write = rank == n ? DIE : LET_PASS; }

ssize_t pwrite(int fd, const void *data, size_t size, off_t offset) {
  if (at_write != LET_PASS && memmem(data, size, "<task ", 6)) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    if (at_write == DIE) raise(SIGKILL);
    printf("rank %d writes with SIGTERM %s\n", rank, sigismember(&blocked, SIGTERM) ? "blocked" : "open");
    fflush(stdout);
  }
  return syscall(SYS_pwrite64, fd, data, size, offset);
}

int main(int argc, char **argv) {
  int level, threaded = 0;
  struct timespec start, end;
  struct rusage usage;
  for (int i = 1; i < argc; i++) threaded |= strstr(argv[i], "threads") != NULL;
  MPI_Init_thread(&argc, &argv, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &start);
  for (int i = 1; i + 1 < argc; i += 2) {
#define CASE(name) \
  if (strcmp(argv[i], #name) == 0) name(atol(argv[i + 1]))
    CASE(sizes);
    CASE(all_pairs);
    CASE(forgotten_sends);
    CASE(forgotten_persistent);
    CASE(persistent_requests);
    CASE(open_requests);
    CASE(threads_forget_sends);
    CASE(regions_never_entered);
    CASE(regions_never_left);
    CASE(regions);
    CASE(handles);
    CASE(files);
    CASE(brief_threads);
    CASE(sites);
    CASE(report_writes);
    CASE(die_at_write);
  }
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &end);
  MPI_Finalize();
  getrusage(RUSAGE_SELF, &usage);
  double seconds = end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) / 1e9;
  if (rank == 0) printf("peak %ld cpu %g\n", usage.ru_maxrss, seconds);
}
