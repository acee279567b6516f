/* The interposer of dlclose, for those that remember something of the loaded objects. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "../openmp/binding.h"
#include "exports.h"
#include "goipm_core.h"
#include "jumps.h"
#include "region.h"

enum { MOST_PLACES = 256, MOST_BYTES = 1 << 30 };

struct listing {
  struct goipm_object *objects;
  size_t count;
};

static struct listing list_objects(void) {
  struct listing listing;
  listing.objects = goipm_list_objects(&listing.count);
  return listing;
}

/* The next library would get the same addresses, and calls, regions and samples are known by nothing else. Where the
   place cannot be kept empty, the core names no address that two libraries have had. */
static void keep_empty(const struct goipm_object *object) {
  static size_t places, bytes;
  uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE), start = object->start & ~(page - 1);
  size_t size = object->end - start;
  struct rlimit limit;
  if (size > MOST_BYTES || getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY) return;
  if (__atomic_add_fetch(&places, 1, __ATOMIC_RELAXED) > MOST_PLACES ||
      __atomic_add_fetch(&bytes, size, __ATOMIC_RELAXED) > MOST_BYTES)
    return;
  void *got = mmap((void *)start, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (got != MAP_FAILED && got != (void *)start) munmap(got, size); /* another thread was quicker */
}

static void note_objects(void) { goipm_gate((struct goipm_message){.op = GOIPM_OP_OBJECTS}); }

static void see_off(struct listing before) {
  struct listing after = list_objects();
  bool gone = false;
  for (size_t i = 0, stays = 0; after.objects && i < before.count; i++) { /* both are in the order of loading */
    if (stays < after.count && after.objects[stays].start == before.objects[i].start) {
      stays++;
    } else {
      keep_empty(&before.objects[i]);
      gone = true;
    }
  }
  free(after.objects);
  if (gone) note_objects();
}

__attribute__((constructor)) static void doubt_constants(void) {
  __atomic_add_fetch(&goipm_unloads, 1, __ATOMIC_SEQ_CST);
}

GOIPM_API int dlclose(void *handle) {
  static int (*next)(void *);
  int (*real)(void *) = __atomic_load_n(&next, __ATOMIC_RELAXED);
  if (!real) __atomic_store_n(&next, real = (int (*)(void *))dlsym(RTLD_NEXT, "dlclose"), __ATOMIC_RELAXED);
  int error = errno;
  struct listing before = {NULL, 0};
  if (goipm_header && !goipm_is_in_overhead()) { /* not for the components that MPI tries as it starts */
    note_objects();
    before = list_objects();
  }
  errno = error;
  doubt_constants();
  int result = real(handle);
  doubt_constants();
  error = errno;
  if (before.objects) see_off(before);
  free(before.objects);
  errno = error;
  goipm_omp_forget_unloaded();
  goipm_update_exports();
  return result;
}
