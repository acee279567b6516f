/* Grows the table of descriptors to hold the high numbers that modules/counters uses. While the process has one thread
   that is free; once Go's threads share the table, it waits some 10 ms for every CPU. */
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "goipm_counters.h"

extern char __libc_single_threaded __attribute__((weak)); /* since glibc 2.32 */

enum { ROOM = 2048 };

void goipm_counters_prepare(void) {
  struct rlimit limit;
  if (!&__libc_single_threaded || !__libc_single_threaded || getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  int low = eventfd(0, EFD_CLOEXEC);
  if (low < 0) return;
  long high = syscall(SYS_fcntl, low, F_DUPFD_CLOEXEC, (limit.rlim_cur < ROOM ? limit.rlim_cur : ROOM) - 1);
  if (high >= 0) syscall(SYS_close, high);
  syscall(SYS_close, low);
}
