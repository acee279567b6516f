/* What libgoipm.a has in place of the file interposers. The linker cannot wrap the calls that shared libraries make,
   and a close that went unseen would charge later I/O to the wrong file. */
#include <dlfcn.h>

#include "goipm.h"
#include "goipm_serial.h"

void goipm_io_expect(void) {}

void goipm_io_open(void) {
  goipm_header->modules &= ~GOIPM_MODULE_IO;
  if (!(goipm_header->flags & GOIPM_FLAG_MPI)) {
    goipm_stderr_closes(); /* nothing will tell when it does */
  } else if (dlsym(RTLD_NEXT, "PMPI_Init")) {
    goipm_warn(
        "the profiler is linked in but MPI is shared, so MPI calls that shared libraries make may be missing; link "
        "with "
        "goipm link-flags --shared");
  }
}
