#include "thread_stack.h"

#include <link.h>

static int add_thread_locals(struct dl_phdr_info *object, size_t size, void *total) {
  (void)size;
  for (int i = 0; i < object->dlpi_phnum; i++)
    if (object->dlpi_phdr[i].p_type == PT_TLS) *(size_t *)total += object->dlpi_phdr[i].p_memsz;
  return 0;
}

/* Thread-local storage comes out of a thread's stack, and Fortran's threadprivate arrays can be large. */
size_t goipm_stack_size(size_t usable) {
  dl_iterate_phdr(add_thread_locals, &usable);
  return (usable + 0xffff) & ~(size_t)0xffff;
}
