/* The library's side of include/goipm_regions.h and include/goipm_regions.f90. Programs are built with those, so the
   question and the function's signature can never change. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <string.h>

#include "goipm.h"
#include "goipm_serial.h"

enum { QUESTION = 0x49504d31 }; /* "IPM1" */

static void mark(int level, const char *name, size_t limit) {
  if (goipm_local.inside) return;
  if (goipm_header || (goipm_is_expected && goipm_start())) goipm_region(level, name, limit);
}

/* For languages that find a function by its name at run time. */
GOIPM_API void goipm_mark_region(int level, const char *name) {
  goipm_expect();
  mark(level, name, SIZE_MAX);
}

typedef size_t confstr_function(int name, char *answer, size_t size);

/* Under _FORTIFY_SOURCE, libc's header has a definition of that name. */
GOIPM_API confstr_function interposed_confstr __asm__("confstr");

size_t interposed_confstr(int name, char *answer, size_t size) {
  void (*function)(int, const char *, size_t) = mark;
  if (name != QUESTION || size != sizeof function) {
    return ((confstr_function *)dlsym(RTLD_NEXT, "confstr"))(name, answer, size);
  }
  goipm_expect();
  memcpy(answer, &function, sizeof function);
  return sizeof function;
}
