/* Workers must get by without dlopen and dlsym here: a library's constructor may run a region, and it holds the
   dynamic linker's lock meanwhile. dl_iterate_phdr does not take that lock. */
#include "binding.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../base/dynamic.h"
#include "account.h"

#pragma weak dlvsym /* musl has none */

#define LANDMARK "omp_get_level" /* every runtime has it, and nobody wraps it */
extern int omp_get_level(void) __attribute__((weak));

#define NAMED(name, version, ...) {#name, #version},
static const struct {
  char name[48], version[12]; /* arrays, since pointers would be relocated in every process */
} entries[GOIPM_OMP_ENTRY_COUNT] = {GOIPM_OMP_ENTRIES(NAMED) GOIPM_OMP_QUESTIONS(NAMED)};

struct object {
  uintptr_t start, end, bias;
  const char *path;
  const ElfW(Dyn) * dynamic;
};

/* Bindings are never freed, so they are read without a lock. */
struct binding {
  uintptr_t start, end;              /* end is 0 once the object has been unloaded */
  struct goipm_omp_runtime *runtime; /* NULL for an object that calls none */
  struct binding *next;
};

struct goipm_omp_runtime *goipm_omp_linked;
static struct binding *bindings;
static __thread struct goipm_omp_runtime *recent __attribute__((tls_model("initial-exec")));

static int enclose(struct dl_phdr_info *info, size_t size, void *result) {
  (void)size;
  struct object *wanted = result, found = {.start = UINTPTR_MAX, .bias = info->dlpi_addr, .path = info->dlpi_name};
  for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum; part++) {
    uintptr_t start = found.bias + part->p_vaddr;
    if (part->p_type != PT_LOAD) continue;
    if (start < found.start) found.start = start;
    if (start + part->p_memsz > found.end) found.end = start + part->p_memsz;
  }
  if (wanted->start < found.start || wanted->start >= found.end) return 0;
  found.dynamic = goipm_dynamic_section(info);
  *wanted = found;
  return 1;
}

static bool object_at(uintptr_t address, struct object *object) {
  *object = (struct object){.start = address};
  return dl_iterate_phdr(enclose, object);
}

struct goipm_omp_extent goipm_omp_library_of(const void *code) {
  struct object object;
  if (!object_at((uintptr_t)code, &object) || !object.path[0]) return (struct goipm_omp_extent){0};
  return (struct goipm_omp_extent){object.start, object.end};
}

static struct binding *known(uintptr_t address) {
  struct binding *b = __atomic_load_n(&bindings, __ATOMIC_ACQUIRE);
  while (b && (address < b->start || address >= __atomic_load_n(&b->end, __ATOMIC_RELAXED))) b = b->next;
  return b;
}

static void remember(const struct object *object, struct goipm_omp_runtime *runtime) {
  struct binding *b = malloc(sizeof *b);
  if (!b) return;
  *b = (struct binding){object->start, object->end, runtime, __atomic_load_n(&bindings, __ATOMIC_RELAXED)};
  while (!__atomic_compare_exchange_n(&bindings, &b->next, b, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) continue;
}

/* The runtime that address lies in, or NULL. It is kept loaded for good. */
static struct goipm_omp_runtime *runtime_at(uintptr_t address) {
  struct binding *b = known(address);
  if (b) return b->runtime;
  struct object object;
  void *scope = object_at(address, &object) ? dlopen(object.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  void *landmark = scope ? dlsym(scope, LANDMARK) : NULL;
  struct goipm_omp_runtime *runtime = landmark ? calloc(1, sizeof *runtime) : NULL;
  if (runtime) {
    if (landmark == dlsym(RTLD_NEXT, LANDMARK)) scope = RTLD_NEXT; /* other preloaded tools keep their turn */
    for (int i = 0; i < GOIPM_OMP_ENTRY_COUNT; i++) {
      /* dlsym finds a tool's wrapper, which has no version; dlvsym would pass it by. */
      runtime->entries[i] = dlsym(scope, entries[i].name);
      if (!runtime->entries[i] && dlvsym) runtime->entries[i] = dlvsym(scope, entries[i].name, entries[i].version);
    }
    struct object of_fork, of_parallel;
    runtime->is_llvm = object_at((uintptr_t)runtime->entries[GOIPM_OMP___kmpc_fork_call], &of_fork) &&
                       object_at((uintptr_t)landmark, &of_parallel) && of_fork.start == of_parallel.start;
    remember(&object, runtime);
  }
  dlerror();
  return runtime;
}

static bool is_openmp(const char *name) {
  return !strncmp(name, "omp_", 4) || !strncmp(name, "GOMP_", 5) || !strncmp(name, "__kmpc_", 7);
}

/* Says whether the object calls OpenMP, and sets *bound to an address that the dynamic linker gave it for such a
   call. That settles the matter: a search now may find a runtime that has become global since. */
static bool calls_openmp(const struct object *object, uintptr_t *bound) {
  struct goipm_dynamic dynamic = goipm_read_dynamic(object->bias, object->dynamic);
  struct object ours;
  object_at((uintptr_t)&bindings, &ours);
  bool calls = false;
  for (int table = 1; table >= 0; table--) {
    for (const ElfW(Rela) *next = dynamic.relocations[table].first; next < dynamic.relocations[table].end; next++) {
      const ElfW(Sym) *symbol = goipm_imported(&dynamic, next);
      if (!symbol || !is_openmp(dynamic.names + symbol->st_name)) continue;
      calls = calls || ELF64_ST_BIND(symbol->st_info) != STB_WEAK;
      uintptr_t target = *(const uintptr_t *)(object->bias + next->r_offset);
      if (target && (target < object->start || target >= object->end) && (target < ours.start || target >= ours.end)) {
        *bound = target;
        return true;
      }
    }
  }
  return calls;
}

static struct goipm_omp_runtime *runtime_in_scope(const void *code) {
  return runtime_at((uintptr_t)goipm_next_symbol(LANDMARK, code));
}

static struct goipm_omp_runtime *bind_object(const void *code) {
  struct object object;
  if (!object_at((uintptr_t)code, &object)) return NULL;
  uintptr_t bound = 0;
  struct goipm_omp_runtime *runtime = NULL;
  if (calls_openmp(&object, &bound)) {
    if (bound) runtime = runtime_at(bound);
    if (!runtime) runtime = runtime_in_scope(code);
  }
  if (!known((uintptr_t)code)) remember(&object, runtime);
  return runtime;
}

struct goipm_omp_runtime *goipm_omp_search(const void *code) {
  static struct goipm_omp_runtime none;
  const struct binding *b = known((uintptr_t)code);
  if (goipm_likely(b && b->runtime)) return recent = b->runtime;
  int error = errno;
  struct goipm_omp_runtime *runtime = b ? NULL : bind_object(code);
  /* Otherwise the call was a jump at the end of a function, and code is that function's caller. */
  if (!runtime) runtime = goipm_omp_local.runtime ? goipm_omp_local.runtime : recent;
  if (!runtime) runtime = runtime_in_scope(code);
  errno = error;
  return runtime ? recent = runtime : &none;
}

/* An object may have brought a newer runtime than the one that comes first in its scope. */
void *goipm_omp_missing(struct goipm_omp_runtime *runtime, enum goipm_omp_entry entry, const void *code) {
  void *function = goipm_next_symbol(entries[entry].name, code);
  /* These differ from their older forms only in an argument for tools. */
  if (!function && entry == GOIPM_OMP_GOMP_barrier_ext) function = runtime->entries[GOIPM_OMP_GOMP_barrier];
  if (!function && entry == GOIPM_OMP_GOMP_barrier_cancel_ext)
    function = runtime->entries[GOIPM_OMP_GOMP_barrier_cancel];
  if (!function) {
    goipm_say("the program calls %s, which no loaded OpenMP runtime has", entries[entry].name);
    _exit(127); /* as the dynamic linker would have */
  }
  __atomic_store_n(&runtime->entries[entry], function, __ATOMIC_RELAXED);
  return function;
}

static __attribute__((constructor)) void find_linked(void) {
  int error = errno;
  if (omp_get_level && goipm_is_first_copy()) goipm_omp_linked = runtime_at((uintptr_t)dlsym(RTLD_NEXT, LANDMARK));
  errno = error;
}

void goipm_omp_forget_unloaded(void) {
  for (struct binding *b = __atomic_load_n(&bindings, __ATOMIC_ACQUIRE); b; b = b->next) {
    struct object object;
    if (__atomic_load_n(&b->end, __ATOMIC_RELAXED) && !object_at(b->start, &object)) {
      __atomic_store_n(&b->end, 0, __ATOMIC_RELAXED);
    }
  }
}
