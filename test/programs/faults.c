/* Programs with one known fault each, and the same programs cured.
   Usage: faults CASE fault|cured, on 2 ranks unless the case says otherwise.
   Work is sleep wherever the fault allows it, and the program notes how much the machine delayed it. */
#define _GNU_SOURCE
#include <mpi.h>
#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "own.h"

enum { STEPS = 20 };
static int rank, other, fault;
static double x, sum;

static void work(double ms) {
  double start = own_now();
  usleep((useconds_t)(ms * 1000));
  own_add(own_now() - start - ms / 1000, "overslept");
}

static void compute(double ms) {
  for (double end = own_clock(CLOCK_THREAD_CPUTIME_ID) + ms / 1000; own_clock(CLOCK_THREAD_CPUTIME_ID) < end;) {
  }
}

static char *touched(size_t bytes) { return memset(malloc(bytes), 1, bytes); }

static void reduce(void) { MPI_Allreduce(&x, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); }

static void load_imbalance(void) {
  for (int i = 0; i < STEPS; i++) {
    MPI_Pcontrol(1, "even");
    work(10);
    MPI_Pcontrol(-1, "even");
    MPI_Pcontrol(1, "forces");
    work(fault ? 10 + 60 * rank : 40);
    MPI_Pcontrol(-1, "forces");
    reduce();
  }
}

/* Rank 1 computes 1.5 times as long: in every phase, as on a slower core, or in one of them. */
static void uneven_speed(void) {
  for (int i = 0; i < STEPS / 2; i++) {
    compute(rank && fault ? 15 : 10);
    MPI_Barrier(MPI_COMM_WORLD);
    compute(rank && fault ? 15 : 10);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    compute(!rank ? 10 : fault ? 15 : 25);
    reduce();
  }
}

/* Calls that do nothing, so that timing them is most of the run. */
static void profiler_cost(void) {
  for (int i = 0; i < (fault ? 3000000 : 100); i++) MPI_Send(&x, 0, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
  if (!fault) work(2000); /* so that a time slice lost inside the profiler is far below 2% */
  reduce();
}

/* On 4 ranks. The test puts ranks 2 and 3 on a host of their own. */
static void slow_host(void) {
  for (int i = 0; i < STEPS / 4; i++) {
    work(fault && rank >= 2 ? 400 : 200);
    reduce();
  }
}

static void late_sender(void) {
  for (int i = 0; i < STEPS; i++) {
    int sends = i % 2 == rank;
    if (sends || !fault) work(50);
    if (sends) {
      MPI_Send(&x, 1, MPI_DOUBLE, other, 0, MPI_COMM_WORLD);
    } else {
      MPI_Recv(&x, 1, MPI_DOUBLE, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
  }
}

static void late_receiver(void) {
  enum { BYTES = 1 << 20 };
  char *buffer = touched(BYTES);
  for (int i = 0; i < STEPS; i++) {
    int sends = i % 2 == rank;
    if (!sends || !fault) work(50);
    if (sends) {
      MPI_Send(buffer, BYTES, MPI_BYTE, other, 0, MPI_COMM_WORLD);
    } else {
      MPI_Recv(buffer, BYTES, MPI_BYTE, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
  }
  free(buffer);
}

static void wait_at_collective(void) {
  for (int i = 0; i < STEPS; i++) {
    work(i % 2 == rank ? 70 : 10);
    if (fault || i % 2) MPI_Barrier(MPI_COMM_WORLD);
  }
}

static void transfer_bound(void) {
  int bytes = fault ? 64 << 20 : 64 << 10;
  char *out = touched(bytes), *in = touched(bytes);
  for (int i = 0; i < STEPS; i++) {
    work(fault ? 10 : 50);
    MPI_Sendrecv(out, bytes, MPI_BYTE, other, 0, in, bytes, MPI_BYTE, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  free(out);
  free(in);
}

static void many_small_messages(void) {
  enum { VALUES = 4000, WINDOW = 1000 };
  static double out[VALUES], in[VALUES];
  static MPI_Request requests[2 * WINDOW];
  static MPI_Status statuses[2 * WINDOW];
  int length = fault ? 1 : VALUES;
  for (int i = 0; i < STEPS; i++) {
    work(fault ? 1 : 50);
    for (int sent = 0; sent < VALUES;) {
      int n = 0;
      for (; n < 2 * WINDOW && sent < VALUES; sent += length) {
        MPI_Irecv(in + sent, length, MPI_DOUBLE, other, 0, MPI_COMM_WORLD, &requests[n++]);
        MPI_Isend(out + sent, length, MPI_DOUBLE, other, 0, MPI_COMM_WORLD, &requests[n++]);
      }
      MPI_Waitall(n, requests, statuses);
    }
  }
}

static void excessive_polling(void) {
  for (int i = 0; i < STEPS; i++) {
    if (i % 2 == rank) {
      work(50);
      MPI_Send(&x, 1, MPI_DOUBLE, other, 0, MPI_COMM_WORLD);
      continue;
    }
    MPI_Request request;
    MPI_Irecv(&x, 1, MPI_DOUBLE, other, 0, MPI_COMM_WORLD, &request);
    for (int done = 0; !done;) {
      if (!fault) work(5);
      MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
  }
}

static void serial_region(void) {
  for (int i = 0; i < STEPS / 2; i++) {
    if (fault) work(60);
#pragma omp parallel num_threads(2)
    work(fault ? 40 : 100);
    reduce();
  }
}

static void openmp_imbalance(void) {
  for (int i = 0; i < STEPS / 2; i++) {
#pragma omp parallel num_threads(2)
    work(fault ? 20 + 80 * omp_get_thread_num() : 100);
    reduce();
  }
}

static void write_file(size_t bytes, size_t piece) {
  char name[] = "faults-XXXXXX", *data = touched(piece);
  int file = mkstemp(name);
  for (size_t done = 0; done < bytes; done += piece) {
    if (write(file, data, piece) != (ssize_t)piece) MPI_Abort(MPI_COMM_WORLD, 1);
  }
  close(file);
  unlink(name);
  free(data);
}

static void small_io(void) {
  write_file(1 << 22, fault ? 16 : 1 << 20);
  work(fault ? 100 : 1000);
  reduce();
}

static void one_rank_io(void) {
  for (int i = 0; i < STEPS; i++) {
    work(10);
    if (!fault || rank == 0) write_file(fault ? 32 << 20 : 16 << 20, 1 << 20);
    reduce();
  }
}

/* The test confines the ranks to one CPU, or does not. */
static void computing(void) {
  compute(500);
  reduce();
}

/* Child processes compete for the rank's CPUs, of which a core may have several. The cured rank needs none. */
static void shared_cpus(void) {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0) MPI_Abort(MPI_COMM_WORLD, 1);
  for (int i = 0; fault && i < CPU_COUNT(&cpus); i++) {
    if (fork() != 0) continue;
    compute(300);
    _exit(0);
  }
  if (fault) compute(300);
  if (!fault) work(500);
  while (wait(NULL) > 0) continue;
  reduce();
}

/* Every rank has more threads than the machine has CPUs, or one. */
static void oversubscribed(void) {
  int threads = fault ? 2 * (int)sysconf(_SC_NPROCESSORS_ONLN) : 1;
#pragma omp parallel num_threads(threads)
  compute(200);
  reduce();
}

static void startup(void) {
  work(1000);
  reduce();
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  fault = strcmp(argv[2], "fault") == 0;
  if (fault && strcmp(argv[1], "startup") == 0) work(5200);
  int provided;
  double start = own_now(), queued = own_queued(own_thread());
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  if (strcmp(argv[1], "startup") != 0) start = own_now(), queued = own_queued(own_thread());
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  other = rank ^ 1;
#define CASE(name) \
  { #name, name }
  static const struct {
    const char *name;
    void (*run)(void);
  } cases[] = {
      CASE(load_imbalance),      CASE(slow_host),          CASE(late_sender),
      CASE(late_receiver),       CASE(wait_at_collective), CASE(transfer_bound),
      CASE(many_small_messages), CASE(excessive_polling),  CASE(serial_region),
      CASE(openmp_imbalance),    CASE(small_io),           CASE(one_rank_io),
      CASE(computing),           CASE(oversubscribed),     CASE(startup),
      CASE(shared_cpus),         CASE(uneven_speed),       CASE(profiler_cost),
  };
  int status = 2;
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    if (strcmp(argv[1], cases[i].name) == 0) {
      cases[i].run();
      status = 0;
    }
  }
  own_add(own_now() - start, "runtime");
  own_add(own_queued(own_thread()) - queued, "queued");
  MPI_Finalize();
  return status;
}
