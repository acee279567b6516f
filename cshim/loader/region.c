/* Reads a region's name from what may be no pointer at all. */
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "goipm_core.h"

enum { LONGEST_NAME = 255, SMALLEST_PAGE = 4096 };

/* The kernel reads the new mask before it finds that the first argument is wrong. Unlike process_vm_readv, no
   container forbids this call. */
bool goipm_readable(const void *address) {
  uintptr_t word = (uintptr_t)address & ~(uintptr_t)7;
  int saved = errno;
  bool readable = word && syscall(SYS_rt_sigprocmask, -1, word, NULL, 8) != 0 && errno == EINVAL;
  errno = saved;
  return readable;
}

/* The text may lie anywhere, also in what a sanitizer counts as out of bounds. */
__attribute__((no_sanitize("address"))) static bool copy_name(char *copy, const char *name, size_t limit) {
  size_t length = 0;
  for (; length < limit && length < LONGEST_NAME; length++) {
    const char *next = (const char *)((uintptr_t)name + length);
    if ((length == 0 || (uintptr_t)next % SMALLEST_PAGE == 0) && !goipm_readable(next)) return false;
    unsigned char c = *next;
    if (c == 0) break;
    if (c < ' ' || c == 0x7f) return false;
    copy[length] = c;
  }
  while (length > 0 && copy[length - 1] == ' ') length--; /* Fortran's padding */
  copy[length] = 0;
  return length > 0;
}

void goipm_region(int level, const char *name, size_t limit) {
  char copy[LONGEST_NAME + 1];
  if ((level != 1 && level != -1) || !goipm_header || !copy_name(copy, name, limit)) return;
  struct goipm_thread *thread = goipm_attach();
  if (thread) goipm_gate((struct goipm_message){.op = GOIPM_OP_REGION, .thread = thread, .value = level, .text = copy});
}

void goipm_pcontrol(int level, const char *name, size_t limit) {
  char copy[LONGEST_NAME + 1];
  if (level < -1 || level > 1 || !goipm_header) return;
  if (level == 0 || !copy_name(copy, name, limit)) *copy = 0;
  struct goipm_thread *thread = goipm_attach();
  if (thread)
    goipm_gate((struct goipm_message){.op = GOIPM_OP_PCONTROL, .thread = thread, .value = level, .text = copy});
}
