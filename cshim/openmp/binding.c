/* Workers must get by without dlopen and dlsym here: a library's constructor may run a region, and it holds the
   dynamic linker's lock meanwhile. dl_iterate_phdr does not take that lock. */
#include "binding.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "account.h"

#define LANDMARK "omp_get_level" /* every runtime has it, and nobody wraps it */
extern int omp_get_level(void) __attribute__((weak));

#define NAMED(name, version, ...) {#name, #version},
static const struct {
  char name[48], version[12]; /* arrays, since pointers would be relocated in every process */
} entries[GOIPM_OMP_ENTRY_COUNT] = {GOIPM_OMP_ENTRIES(NAMED) NAMED(__kmpc_fork_call, VERSION)
                                        NAMED(omp_get_thread_num, OMP_1 .0) NAMED(omp_get_num_threads, OMP_1 .0)};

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
    if (part->p_type == PT_DYNAMIC) found.dynamic = (const void *)start;
    if (part->p_type != PT_LOAD) continue;
    if (start < found.start) found.start = start;
    if (start + part->p_memsz > found.end) found.end = start + part->p_memsz;
  }
  if (wanted->start < found.start || wanted->start >= found.end) return 0;
  *wanted = found;
  return 1;
}

static bool object_at(uintptr_t address, struct object *object) {
  *object = (struct object){.start = address};
  return dl_iterate_phdr(enclose, object);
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
      if (!runtime->entries[i]) runtime->entries[i] = dlvsym(scope, entries[i].name, entries[i].version);
    }
    struct object of_fork, of_parallel;
    runtime->is_llvm = object_at((uintptr_t)runtime->entries[GOIPM_OMP___kmpc_fork_call], &of_fork) &&
                       object_at((uintptr_t)landmark, &of_parallel) && of_fork.start == of_parallel.start;
    remember(&object, runtime);
  }
  dlerror();
  return runtime;
}

static uintptr_t dynamic_value(const struct object *object, ElfW(Sxword) tag) {
  for (const ElfW(Dyn) *d = object->dynamic; d && d->d_tag != DT_NULL; d++) {
    if (d->d_tag == tag) return d->d_un.d_val;
  }
  return 0;
}

static const void *dynamic_table(const struct object *object, ElfW(Sxword) tag) {
  uintptr_t value = dynamic_value(object, tag); /* relocated already, unless the section is read-only */
  return (const void *)(value && value < object->start ? value + object->bias : value);
}

static bool is_openmp(const char *name) {
  return !strncmp(name, "omp_", 4) || !strncmp(name, "GOMP_", 5) || !strncmp(name, "__kmpc_", 7);
}

/* Says whether the object calls OpenMP, and sets *bound to an address that the dynamic linker gave it for such a
   call. That settles the matter: a search now may find a runtime that has become global since. */
static bool calls_openmp(const struct object *object, uintptr_t *bound) {
  static const ElfW(Sxword) tables[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
  const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
  const char *names = dynamic_table(object, DT_STRTAB);
  struct object ours;
  object_at((uintptr_t)&bindings, &ours);
  bool calls = false;
  for (int t = 0; t < 2 && symbols && names; t++) {
    const ElfW(Rela) *relocations = dynamic_table(object, tables[t][0]);
    for (size_t i = 0; relocations && i < dynamic_value(object, tables[t][1]) / sizeof *relocations; i++) {
      const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
      if (symbol == symbols || symbol->st_shndx != SHN_UNDEF || !is_openmp(names + symbol->st_name)) continue;
      calls = calls || ELF64_ST_BIND(symbol->st_info) != STB_WEAK;
      uintptr_t target = *(const uintptr_t *)(object->bias + relocations[i].r_offset);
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
  if (!function) {
    goipm_say("the program calls %s, which no loaded OpenMP runtime has", entries[entry].name);
    _exit(127); /* as the dynamic linker would have */
  }
  __atomic_store_n(&runtime->entries[entry], function, __ATOMIC_RELAXED);
  return function;
}

static __attribute__((constructor)) void find_linked(void) {
  int error = errno;
  if (omp_get_level) goipm_omp_linked = runtime_at((uintptr_t)dlsym(RTLD_NEXT, LANDMARK));
  errno = error;
}

/* The next object at the same address may use another runtime. */
GOIPM_API int dlclose(void *handle) {
  static int (*next)(void *);
  int (*real)(void *) = __atomic_load_n(&next, __ATOMIC_RELAXED);
  if (!real) __atomic_store_n(&next, real = (int (*)(void *))dlsym(RTLD_NEXT, "dlclose"), __ATOMIC_RELAXED);
  int result = real(handle);
  for (struct binding *b = __atomic_load_n(&bindings, __ATOMIC_ACQUIRE); b; b = b->next) {
    struct object object;
    if (__atomic_load_n(&b->end, __ATOMIC_RELAXED) && !object_at(b->start, &object)) {
      __atomic_store_n(&b->end, 0, __ATOMIC_RELAXED);
    }
  }
  return result;
}
