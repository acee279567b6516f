/* What libgoipm.a has in place of the file interposers, exports.c and hooks.c. The linker cannot wrap the calls that
   shared libraries make, and a close that went unseen would charge later I/O to the wrong file. */
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <stdlib.h>
#include <unistd.h>

#include "../loader/exports.h"
#include "../loader/hooks.h"

/* The weak references to these would fetch nothing from libc's archive. */
__attribute__((used)) static void *const fetched[] = {gnu_get_libc_version, on_exit};

static void open_window(void) {
  goipm_header->modules &= ~GOIPM_MODULE_IO;
  if (!(goipm_header->flags & GOIPM_FLAG_MPI)) {
    goipm_descriptors_go(STDERR_FILENO, STDERR_FILENO); /* nothing will tell when it does */
  } else if (dlsym(RTLD_NEXT, "PMPI_Init")) {
    goipm_warn(
        "the profiler is linked in but MPI is shared, so MPI calls that shared libraries make may be missing; link "
        "with goipm link-flags --shared");
  }
}

GOIPM_INTERPOSER(.open = open_window);

void goipm_update_exports(void) {}

bool goipm_may_be_ambiguous(void) { return false; }

bool goipm_is_ambiguous(const char *name) { return (void)name, false; }

bool goipm_is_required(const char *name) { return (void)name, false; }

const char *goipm_why_not_loaded(const char *adapter) {
  return (void)adapter, "a profiler that is linked in has no adapters; preload it instead";
}
