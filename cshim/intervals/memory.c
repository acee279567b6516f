/* Reads the process's resident memory, at most once between two edges. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "goipm_base.h"
#include "grid.h"

/* 0 if it cannot be read. System calls are made directly: libc's are cancellation points, and are interposed. */
static uint64_t resident_bytes(void) {
  char text[64];
  long fd = syscall(SYS_openat, AT_FDCWD, "/proc/self/statm", O_RDONLY | O_CLOEXEC);
  if (fd < 0) return 0;
  long length = syscall(SYS_read, fd, text, sizeof text), at = 0;
  syscall(SYS_close, fd);
  while (at < length && text[at] != ' ') at++;
  uint64_t pages = 0;
  while (++at < length && text[at] >= '0' && text[at] <= '9') pages = pages * 10 + (uint64_t)(text[at] - '0');
  return pages * getauxval(AT_PAGESZ);
}

/* The process's peak if that has risen since the last call, or else 0. An older one may even be the launcher's. */
static uint64_t new_peak(void) {
  static uint64_t known;
  struct rusage usage;
  if (syscall(SYS_getrusage, RUSAGE_THREAD, &usage) != 0) return 0;
  uint64_t peak = (uint64_t)usage.ru_maxrss << 10;
  return peak > __atomic_exchange_n(&known, peak, __ATOMIC_RELAXED) ? peak : 0;
}

/* Without a new reading the last one stands, so that a later jump is not drawn as a steady rise. */
static void note(uint64_t now, uint64_t bytes) {
  if (bytes) __atomic_store_n(&goipm_grid->memory, bytes, __ATOMIC_RELAXED);
  if (!goipm_grid_lock()) return;
  goipm_grid_note_memory(now, __atomic_load_n(&goipm_grid->memory, __ATOMIC_RELAXED));
  goipm_grid_unlock();
}

void goipm_read_memory(uint64_t now) {
  int saved = errno;
  /* A handler might want the descriptor's number, or jump away and leave it open. A filter's trap must get through. */
  uint64_t blocked = ~(UINT64_C(1) << (SIGSYS - 1)), mask;
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, &blocked, &mask, sizeof mask);
  new_peak();
  note(now, resident_bytes());
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
  errno = saved;
}

/* Another thread may count on the lowest free descriptor. Beside one, only a new peak can be seen from here; the
   sampler's thread has descriptors of its own, and sees the memory fall. */
void goipm_read_memory_if_due(uint64_t now) {
  uint64_t due = __atomic_load_n(&goipm_grid->due, __ATOMIC_RELAXED);
  if (now < due || !__atomic_compare_exchange_n(&goipm_grid->due, &due, goipm_grid_edges(now).to, false,
                                                __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    return;
  int saved = errno;
  if (goipm_is_only_thread()) {
    goipm_read_memory(now);
  } else if (__atomic_load_n(&goipm_grid->memory, __ATOMIC_RELAXED)) { /* without /proc nothing is measured */
    note(now, new_peak());
  }
  errno = saved;
}
