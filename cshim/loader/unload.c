/* The interposer of dlclose, for those that remember something of the loaded objects. */
#include <dlfcn.h>

#include "../openmp/binding.h"
#include "exports.h"

GOIPM_API int dlclose(void *handle) {
  static int (*next)(void *);
  int (*real)(void *) = __atomic_load_n(&next, __ATOMIC_RELAXED);
  if (!real) __atomic_store_n(&next, real = (int (*)(void *))dlsym(RTLD_NEXT, "dlclose"), __ATOMIC_RELAXED);
  int result = real(handle);
  goipm_omp_forget_unloaded();
  goipm_update_exports();
  return result;
}
