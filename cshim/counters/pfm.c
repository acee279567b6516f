/* Looks up libpfm4's names. The library is optional, so the little that is needed of its header is declared here. */
#include <dlfcn.h>

#include "goipm_counters.h"

enum { PFM_PLM0 = 1, PFM_PLM3 = 8, PFM_OS_PERF_EVENT = 1, PFM_ERR_NOTFOUND = -4 };

struct pfm_perf_encode_arg {
  void *attr;
  char **full_name;
  size_t size;
  int index, cpu, flags, padding;
};

const char *goipm_encode_event(const char *name, void *attr) {
  /* Never closed or terminated: the application's PAPI may be using it too. */
  void *library = dlopen("libpfm.so.4", RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    dlerror();
    return "it is no name of perf or PAPI, and libpfm4 is not installed";
  }
  int (*initialize)(void) = dlsym(library, "pfm_initialize");
  int (*encode)(const char *, int, int, void *) = dlsym(library, "pfm_get_os_event_encoding");
  const char *(*describe)(int) = dlsym(library, "pfm_strerror");
  if (!initialize || !encode || !describe || initialize() != 0) return "libpfm4 could not be started";
  struct pfm_perf_encode_arg request = {.attr = attr, .size = sizeof request};
  int status = encode(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);
  return status == 0 ? NULL : status == PFM_ERR_NOTFOUND ? "" : describe(status);
}
