/* Where the calling thread's stack lies. pthread_getattr_np calls malloc, and a thread's first malloc takes 64 MB of
   address space for an arena. */
#ifndef GOIPM_STACK_H
#define GOIPM_STACK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* glibc's descriptor of a thread lies in the block that holds its stack, and has that block's address, size and guard
   in three words, whose place differs by version. Returns false unless such words enclose both the descriptor and the
   caller's frame: for the main thread, on a fiber, and for a stack of the program's own that is not whole pages. */
__attribute__((no_sanitize("address", "thread"))) static inline bool goipm_find_stack(void **low, size_t *size) {
  enum { SMALLEST_DESCRIPTOR = 1760, PAGE = 4096 };
  uintptr_t self = (uintptr_t)pthread_self(), frame = (uintptr_t)__builtin_frame_address(0);
  for (const uintptr_t *word = (const uintptr_t *)self; (uintptr_t)(word + 3) <= self + SMALLEST_DESCRIPTOR; word++) {
    uintptr_t block = word[0], length = word[1], guard = word[2];
    if (!block || (block | length | guard) % PAGE || guard >= length || length > UINTPTR_MAX - block) continue;
    if (block + guard > frame || frame >= self || self >= block + length || block + length - self > (1 << 20)) continue;
    *low = (void *)(block + guard);
    *size = length - guard;
    return true;
  }
  return false;
}

#endif
