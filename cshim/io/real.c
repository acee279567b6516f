/* Finds the functions that the interposers stand in front of. */
#include "io.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

/* The linker provides the bounds of the section. */
extern struct io_real __start_goipm_io_reals[] __attribute__((visibility("hidden")));
extern struct io_real __stop_goipm_io_reals[] __attribute__((visibility("hidden")));

/* musl has no open64 and its kin, and its dynamic linker binds those names to the plain ones. */
static void *plain_form(const char *name) {
  char plain[32] = "";
  size_t length = strlen(name);
  if (length > sizeof plain || strcmp(name + length - 2, "64") != 0) return NULL;
  return dlsym(RTLD_NEXT, memcpy(plain, name, length - 2));
}

void *goipm_io_resolve(struct io_real *real) {
  int saved = errno;
  void *address = dlsym(RTLD_NEXT, real->name) ?: plain_form(real->name);
  __atomic_store_n(&real->address, address, __ATOMIC_RELAXED);
  errno = saved;
  return address;
}

__attribute__((constructor(190))) static void resolve_all(void) {
  for (struct io_real *real = __start_goipm_io_reals; real < __stop_goipm_io_reals; real++) io_address(real);
  dlerror();
}
