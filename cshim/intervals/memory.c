/* Reads the process's resident memory, at most once between two edges. */
#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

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

void goipm_read_memory(uint64_t now) {
  int saved = errno;
  uint64_t bytes = resident_bytes();
  errno = saved;
  if (!bytes || !goipm_grid_lock()) return;
  goipm_grid_note_memory(now, bytes);
  goipm_grid_unlock();
}

void goipm_read_memory_if_due(uint64_t now) {
  uint64_t due = __atomic_load_n(&goipm_grid->due, __ATOMIC_RELAXED);
  if (now >= due && __atomic_compare_exchange_n(&goipm_grid->due, &due, goipm_grid_edges(now).to, false,
                                                __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    goipm_read_memory(now);
}
