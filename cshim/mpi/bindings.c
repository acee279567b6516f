#include "bindings.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LIBRARIES = 16 };

static struct span { uintptr_t start, end; } libraries[MOST_LIBRARIES];
static int count;

static bool lies_in_mpi(uintptr_t address) {
  for (int i = __atomic_load_n(&count, __ATOMIC_ACQUIRE); i-- > 0;)
    if (libraries[i].start <= address && address < libraries[i].end) return true;
  return false;
}

/* Only MPI defines the names of the profiling interface. An executable that has MPI linked in is the program too. */
static bool is_part_of_mpi(const struct goipm_object *object) {
  static const char *const names[] = {"PMPI_Get_version", "pmpi_get_version_", "pmpi_get_version_f08_",
                                      "pmpir_get_version_f08_"};
  void *handle = strstr(object->path, "mpi") ? dlopen(object->path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  for (size_t i = 0; handle && i < sizeof names / sizeof *names; i++) {
    uintptr_t address = (uintptr_t)dlsym(handle, names[i]);
    if (object->start <= address && address < object->end) return true; /* the handle keeps it in its place */
  }
  if (handle) dlclose(handle);
  return false;
}

static void find_libraries(void) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  int saved = errno;
  goipm_local.inside = UINTPTR_MAX;
  size_t loaded;
  struct goipm_object *objects = goipm_list_objects(&loaded);
  for (size_t i = 0; i < loaded; i++) {
    if (lies_in_mpi(objects[i].start) || !is_part_of_mpi(&objects[i])) continue;
    pthread_mutex_lock(&lock);
    if (count < MOST_LIBRARIES && !lies_in_mpi(objects[i].start)) {
      libraries[count] = (struct span){objects[i].start, objects[i].end};
      __atomic_store_n(&count, count + 1, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&lock);
  }
  free(objects);
  dlerror();
  goipm_local.inside = 0;
  errno = saved;
}

bool is_mpis_own(unsigned id, bool large, uintptr_t site) {
  static bool searched[2]; /* again once Fortran calls, since a plug-in may have brought its bindings */
  if (goipm_local.inside) return false;
  unsigned entered = goipm_local.binding_entry / GOIPM_FORMS;
  bool fortran = goipm_local.binding_entry % GOIPM_FORMS >= GOIPM_FORM_FORTRAN;
  if (goipm_local.binding_site && (entered == id || (large && entered == id - 1))) return false;
  if (!__atomic_load_n(&searched[fortran], __ATOMIC_ACQUIRE)) {
    find_libraries();
    __atomic_store_n(&searched[fortran], true, __ATOMIC_RELEASE);
  }
  return lies_in_mpi(site);
}
