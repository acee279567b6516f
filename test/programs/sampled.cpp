// Known CPU times in known call chains. Usage: sampled CASE.
#include <mpi.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <cstring>
#include <thread>

#define APART __attribute__((noinline))

static int rank;
volatile long sink;

static double cpu_seconds() {
  timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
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

APART void regions() {
  MPI_Pcontrol(1, "solve");
  outer(rank == 0 ? 0.6 : 0.2);
  MPI_Pcontrol(-1, "solve");
  MPI_Pcontrol(1, "wait");
  MPI_Barrier(MPI_COMM_WORLD);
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
  outer(0.2);
  std::thread(pooled, 0.6).join();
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
  outer(0.2);
}

int main(int argc, char **argv) {
#define CASE(name) \
  if (strcmp(argv[1], #name) == 0) name();
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  CASE(regions) CASE(brief_calls) CASE(threads) CASE(forks);
  MPI_Finalize();
}
