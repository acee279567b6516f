/* Passing a call on to the library that defines the function. */
#ifndef GOIPM_NVIDIA_ONWARD_H
#define GOIPM_NVIDIA_ONWARD_H

#include <errno.h>

#include "goipm.h"

/* Every function here takes at most nine integers or pointers, and returns a status. Passing whole words on is right
   for any release's parameters. */
#define WORDS \
  uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g, uintptr_t h, uintptr_t i
#define PASSED a, b, c, d, e, f, g, h, i
typedef int onward(WORDS);

/* The next definition, found once; NULL if there is none. */
static inline onward *find_onward(onward **kept, const char *name, const void *caller) {
  onward *function = __atomic_load_n(kept, __ATOMIC_ACQUIRE);
  if (goipm_likely(function)) return function;
  int saved = errno;
  onward *found = (onward *)goipm_next_symbol(name, caller);
  errno = saved;
  /* What another thread has put there meanwhile stays. */
  return __atomic_compare_exchange_n(kept, &function, found, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) ? found
                                                                                                        : function;
}

#endif
