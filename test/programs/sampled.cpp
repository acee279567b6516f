// Known CPU times in known call chains. Usage: sampled CASE.
#include <dirent.h>
#include <dlfcn.h>
#include <link.h>
#include <mpi.h>
#include <omp.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <cmath>
#include <cstring>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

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

// The frames of the chain are larger than the first copy of the stack.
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

APART void chemistry(double seconds) {
  for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
    for (int i = 0; i < 20000; i++) sink = tgamma(1.5 + 0.1 * sin(sink + i));
}

// Long enough for the rate to fall.
APART void long_run() {
  if (rank == 0) {
    TIMED(outer(1.6), "outer");
    TIMED(chemistry(0.8), "chemistry");
  }
  MPI_Request request;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;) usleep(20000);
}

static void count_threads_without(int fd) {
  DIR *tasks = opendir("/proc/self/task");
  for (dirent *task; (task = readdir(tasks));) {
    std::string link = std::string("/proc/self/task/") + task->d_name + "/fd/" + std::to_string(fd);
    if (task->d_name[0] != '.') own_add(access(link.c_str(), F_OK) != 0, "threads apart");
  }
  closedir(tasks);
}

// Each number must be the lowest, at any instant, and a pipe must end when the program closes it.
APART void descriptors(int pipe[2]) {
  int lowest = dup(0);
  close(lowest);
  for (double end = cpu_seconds() + 1; cpu_seconds() < end;)
    for (int i = 0; i < 100; i++) {
      int fd = syscall(SYS_dup, 0);
      for (int j = 0; j < 2000; j++) sink = sink + 1;
      syscall(SYS_close, fd);
      if (fd != lowest) MPI_Abort(MPI_COMM_WORLD, 1);
    }
  count_threads_without(pipe[1]);
  close(pipe[1]);
  char byte;
  if (read(pipe[0], &byte, 1) != 0) MPI_Abort(MPI_COMM_WORLD, 2);
}

static void note_rings() {
  std::ifstream maps("/proc/self/maps");
  unsigned long start, end;
  own_add(0, "rings of rank %d", rank);
  for (std::string line; getline(maps, line);)
    if (line.find("[perf_event]") != line.npos && sscanf(line.c_str(), "%lx-%lx", &start, &end) == 2 &&
        end - start > static_cast<unsigned long>(getpagesize()))
      own_add(end - start - getpagesize(), "rings of rank %d", rank);
}

APART void many_threads() {
#pragma omp parallel num_threads(200)
  leaf();
  pooled(0.2);
  note_rings();
}

// Twice as many threads as are sampled by default.
APART void unsampled_threads() {
#pragma omp parallel num_threads(16)
  for (double end = cpu_seconds() + 0.06; cpu_seconds() < end;) leaf();
}

// The buffer is drained while this thread holds the dynamic linker's lock, and after the first samples.
APART void listing_objects() {
  dl_iterate_phdr(
      [](dl_phdr_info *, size_t, void *) {
        for (double end = cpu_seconds() + 0.4; cpu_seconds() < end;) leaf();
        for (int i = 0; i < 5000; i++) MPI_Barrier(MPI_COMM_SELF);
        return 1;
      },
      nullptr);
}

// A library that comes after the first samples, and spends all of its time in libc.
APART void late_library(const char *path) {
  std::vector<char> memory(8 << 20);
  for (double end = cpu_seconds() + 0.4; cpu_seconds() < end;) leaf();
  usleep(400000);
  auto clear = reinterpret_cast<void (*)(char *, size_t)>(dlsym(dlopen(path, RTLD_NOW), "clear_often"));
  for (double end = cpu_seconds() + 0.5; cpu_seconds() < end;) clear(memory.data(), memory.size());
}

int main(int argc, char **argv) {
#define CASE(name) \
  if (strcmp(argv[1], #name) == 0) name();
  int ends[2];
  if (pipe2(ends, O_NONBLOCK) != 0) return 1;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  CASE(regions) CASE(brief_calls) CASE(threads) CASE(forks) CASE(long_run) CASE(many_threads);
  CASE(unsampled_threads) CASE(listing_objects);
  if (strcmp(argv[1], "late_library") == 0) late_library(argv[2]);
  if (strcmp(argv[1], "descriptors") == 0) descriptors(ends);
  MPI_Finalize();
}
