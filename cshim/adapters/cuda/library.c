/* Finds CUPTI. A process can have only one library of that name, so if the program is going to load one, ours must be
   that one: PyTorch cannot be imported beside an older one than its own. */
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "adapter.h"

struct cupti cupti;

struct search {
  const char *name;
  char path[PATH_MAX];
};

static int keep_if_named(struct dl_phdr_info *object, size_t size, void *data) {
  (void)size;
  struct search *search = data;
  if (strncmp(basename(object->dlpi_name), search->name, strlen(search->name)) != 0) return 0;
  snprintf(search->path, sizeof search->path, "%s", object->dlpi_name);
  return 1;
}

static void *open_loaded(void) {
  struct search search = {.name = "libcupti.so"};
  return dl_iterate_phdr(keep_if_named, &search) ? dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

/* Tries patterns for folders, below the first length characters of top. */
static void *open_below(const char *top, int length, const char *const *folders) {
  void *library = NULL;
  for (; *folders && !library; folders++) {
    char pattern[PATH_MAX];
    glob_t found;
    if (snprintf(pattern, sizeof pattern, "%.*s/%s/libcupti.so.[1-9][0-9]", length, top, *folders) >= PATH_MAX ||
        glob(pattern, 0, NULL, &found) != 0)
      continue;
    library = dlopen(found.gl_pathv[found.gl_pathc - 1], RTLD_LAZY);
    globfree(&found);
  }
  return library;
}

static void *open_beside(const char *file, const char *const *folders) {
  const char *slash = file ? strrchr(file, '/') : NULL;
  return slash ? open_below(file, slash - file, folders) : NULL;
}

static void *open_in(const char *top, const char *const *folders) {
  return top && *top ? open_below(top, strlen(top), folders) : NULL;
}

/* A CUDA-aware MPI starts the driver before a script imports its packages. */
static void *open_pythons(void) {
  static const char *const folders[] = {"../lib/python3*/site-packages/nvidia/cu*/lib", NULL};
  if (!dlsym(RTLD_DEFAULT, "Py_IsInitialized")) return NULL;
  void *library = open_beside((const char *)getauxval(AT_EXECFN), folders);
  for (const char *const *name = (const char *const[]){"VIRTUAL_ENV", "CONDA_PREFIX", NULL}; *name && !library; name++)
    library = open_in(getenv(*name), (const char *const[]){folders[0] + strlen("../"), NULL});
  return library;
}

/* As a toolkit, conda and pip lay them out. */
static void *open_runtimes(void) {
  static const char *const folders[] = {".", "../extras/CUPTI/lib64", "../../../extras/CUPTI/lib64",
                                        "../../cuda_cupti/lib", NULL};
  struct search search = {.name = "libcudart.so"};
  return dl_iterate_phdr(keep_if_named, &search) ? open_beside(search.path, folders) : NULL;
}

static void *open_installed(void) {
  static const char *const folders[] = {"extras/CUPTI/lib64", "lib64", "lib", NULL};
  const char *toolkit = getenv("CUDA_HOME") ?: getenv("CUDA_PATH") ?: "/usr/local/cuda";
  return dlopen("libcupti.so.13", RTLD_LAZY) ?: dlopen("libcupti.so.12", RTLD_LAZY) ?: open_in(toolkit, folders);
}

static void *find(void *library, const char *name, const char **missing) {
  void *function = dlsym(library, name);
  if (!function && !*missing) *missing = name;
  return function;
}

/* Returns the name of a function that is missing, or NULL. */
static const char *find_functions(void *library) {
  const char *missing = NULL;
  cupti = (struct cupti){
      .get_version = find(library, "cuptiGetVersion", &missing),
      .subscribe = find(library, "cuptiSubscribe", &missing),
      .unsubscribe = find(library, "cuptiUnsubscribe", &missing),
      .enable_callback = find(library, "cuptiEnableCallback", &missing),
      .callback_name = find(library, "cuptiGetCallbackName", &missing),
      .register_buffers = find(library, "cuptiActivityRegisterCallbacks", &missing),
      .enable = find(library, "cuptiActivityEnable", &missing),
      .disable = find(library, "cuptiActivityDisable", &missing),
      .flush = find(library, "cuptiActivityFlushAll", &missing),
      .next_record = find(library, "cuptiActivityGetNextRecord", &missing),
      .dropped = find(library, "cuptiActivityGetNumDroppedRecords", &missing),
      .timestamp = find(library, "cuptiGetTimestamp", &missing),
      .device_of = find(library, "cuptiGetDeviceId", &missing),
  };
  return missing;
}

bool open_cupti(char *line, size_t size) {
  void *library = open_loaded() ?: open_pythons() ?: open_runtimes() ?: open_installed();
  struct link_map *map;
  const char *path = library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "libcupti";
  const char *missing = library ? find_functions(library) : NULL;
  dlerror();
  if (!library) {
    snprintf(line, size,
             "libcupti.so of CUDA 12 or 13 was not found; set CUDA_HOME, or add its folder to LD_LIBRARY_PATH");
  } else if (missing) {
    snprintf(line, size, "%s lacks %s; use that of CUDA 12 or 13", path, missing);
  } else if (cupti.get_version(&cupti.version) != STATUS_OK || cupti.version < OLDEST_VERSION) {
    snprintf(line, size, "%s is too old; use that of CUDA 12 or 13", path);
  } else if (cupti.version / 10000 > NEWEST_RELEASE) {
    snprintf(line, size, "%s is of CUDA %u, whose records goipm does not know; update goipm", path,
             cupti.version / 10000);
  } else {
    snprintf(line, size, "%s", path);
    return true;
  }
  return false;
}
