/* Two yardsticks for percall.c: wrappers that only time the call and add the result up.
   With -DFLOOR they read the CPU's tick counter, the least that timing every call can cost.
   Without it they ask the C library for the time, as a conventional profiler does. */
#include <mpi.h>
#include <stdint.h>
#include <time.h>

static inline uint64_t now(void) {
  uint64_t ticks;
#if defined(FLOOR) && defined(__x86_64__)
  ticks = __builtin_ia32_rdtsc();
#elif defined(FLOOR)
  __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
#else
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  ticks = t.tv_sec * 1000000000ull + t.tv_nsec;
#endif
  return ticks;
}

static volatile uint64_t total;

#define TIMED(name, params, args) \
  int name params {               \
    uint64_t start = now();       \
    int result = P##name args;    \
    total += now() - start;       \
    return result;                \
  }

TIMED(MPI_Send, (const void *b, int n, MPI_Datatype t, int p, int g, MPI_Comm c), (b, n, t, p, g, c))
TIMED(MPI_Isend, (const void *b, int n, MPI_Datatype t, int p, int g, MPI_Comm c, MPI_Request *r),
      (b, n, t, p, g, c, r))
TIMED(MPI_Irecv, (void *b, int n, MPI_Datatype t, int p, int g, MPI_Comm c, MPI_Request *r), (b, n, t, p, g, c, r))
TIMED(MPI_Waitall, (int n, MPI_Request *r, MPI_Status *s), (n, r, s))
TIMED(MPI_Iprobe, (int p, int g, MPI_Comm c, int *f, MPI_Status *s), (p, g, c, f, s))
TIMED(MPI_Bcast, (void *b, int n, MPI_Datatype t, int p, MPI_Comm c), (b, n, t, p, c))
TIMED(MPI_Allreduce, (const void *a, void *b, int n, MPI_Datatype t, MPI_Op o, MPI_Comm c), (a, b, n, t, o, c))
