// Known CPU times in known call chains. Usage: sampled CASE.
#include <mpi.h>
#include <omp.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <cstring>
#include <thread>

#include "own.h"

#define APART __attribute__((noinline))

static int rank;
volatile long sink;

static double cpu_seconds() { return own_clock(CLOCK_THREAD_CPUTIME_ID); }

static double user_seconds() {
  rusage usage;
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_utime.tv_sec + 1e-6 * usage.ru_utime.tv_usec;
}

// Compilers give this no frame even when they keep frame pointers, so the kernel's walk skips its caller.
APART void leaf() {
  for (int i = 0; i < 1000000; i++) sink = sink + 1;
}

namespace solver {

template <int Bytes, int Alignment>
APART void kernel(double seconds) {
  alignas(Alignment) volatile char scratch[Bytes];
  volatile char *more = static_cast<char *>(__builtin_alloca(Alignment > 16 ? 16 + rank : 1));
  scratch[0] = *more = 1;
  for (double end = cpu_seconds() + seconds; cpu_seconds() < end;) leaf();
  sink = scratch[0];
}

inline __attribute__((always_inline)) void inlined(double seconds) { kernel<16, 64>(seconds); }

}  // namespace solver

// The frames of the chain are larger than the copy of the stack, so only frame pointers lead through them.
#define LINK(name, body)            \
  APART void name(double seconds) { \
    volatile char scratch[8192];    \
    scratch[0] = 1;                 \
    body;                           \
    sink = scratch[0];              \
  }
LINK(inner, (solver::kernel<16, 16>(seconds / 2), solver::inlined(seconds / 2)))
LINK(middle, inner(seconds))
LINK(outer, middle(seconds))
LINK(pooled, (solver::kernel<32, 16>(seconds)))

// Notes the CPU time of a statement, on the clock that samples go by.
#define TIMED(statement, ...)                       \
  do {                                              \
    double start = own_task_clock();                \
    statement;                                      \
    own_add(own_task_clock() - start, __VA_ARGS__); \
  } while (0)

APART void regions() {
  MPI_Pcontrol(1, "solve");
  TIMED(outer(rank == 0 ? 0.6 : 0.2), "outer of rank %d", rank);
  MPI_Pcontrol(-1, "solve");
  MPI_Pcontrol(1, "wait");
  double before = user_seconds();
  MPI_Barrier(MPI_COMM_WORLD);
  own_add(user_seconds() - before, "user time in the barrier");
  MPI_Pcontrol(-1, "wait");
}

APART void brief_calls() {
  static char out[1 << 18], in[1 << 18];
  for (double end = cpu_seconds() + 0.6; cpu_seconds() < end;) {
    for (int i = 0; i < 5000; i++) sink = sink + 1;
    MPI_Sendrecv(out, sizeof out, MPI_BYTE, 0, 0, in, sizeof in, MPI_BYTE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  }
}

APART void threads() {
  MPI_Pcontrol(1, "solve");
#pragma omp parallel num_threads(2)
  TIMED(outer(0.2), "outer of thread %d", omp_get_thread_num());
  std::thread([] { TIMED(pooled(0.6), "pooled"); }).join();
  MPI_Pcontrol(-1, "solve");
}

APART void forks() {
  pid_t child = fork();
  if (child == 0) {
    pooled(0.1);
    _exit(7);
  }
  int status;
  waitpid(child, &status, 0);
  if (status != 7 << 8) MPI_Abort(MPI_COMM_WORLD, 1);
  TIMED(outer(0.2), "outer");
}

int main(int argc, char **argv) {
#define CASE(name) \
  if (strcmp(argv[1], #name) == 0) name();
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  CASE(regions) CASE(brief_calls) CASE(threads) CASE(forks);
  MPI_Finalize();
}
