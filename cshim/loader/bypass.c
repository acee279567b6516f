/* Ways to reach MPI that LD_PRELOAD does not stand in. A library that is opened with RTLD_DEEPBIND is bound to its own
   dependencies first, and dlsym with a handle looks only there. So once an MPI is loaded, each object's references to
   MPI are pointed at our entry points, and those to dlsym at a function that answers with them.

   That is done only for a name that a single object defines, to which our entry point leads as well. Whatever else has
   gone past us is looked for at the end, and voids the figures. */
#include "bypass.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "../base/dynamic.h"
#include "exports.h"

enum { LONGEST_NAME = 80 };

static bool starts_with(const char *name, const char *start) { return strncmp(name, start, strlen(start)) == 0; }

static bool is_mpis(const char *name) {
  return ((name[0] == 'M' || name[0] == 'm') && (starts_with(name, "MPI_") || starts_with(name, "mpi_"))) ||
         (name[0] == 'P' && starts_with(name, "PMPI_"));
}

static uintptr_t address_in(const struct goipm_dynamic *object, const char *name) {
  const ElfW(Sym) *symbol = goipm_definition(object, name, goipm_gnu_hash(name));
  return symbol ? object->bias + symbol->st_value : 0;
}

/* A serial stub has no profiling interface. */
static bool has_twin(const struct goipm_dynamic *object, const char *name) {
  char twin[LONGEST_NAME + 2] = {*name == 'm' ? 'p' : 'P'};
  if (*name == 'P') return true;
  memcpy(twin + 1, name, strnlen(name, LONGEST_NAME));
  return address_in(object, twin);
}

/* Where a name leads from every scope; 0 if that depends on the scope, or if it comes before us. */
static uintptr_t only_definition(const char *name) {
  uintptr_t only = 0;
  bool after_us = false;
  for (const struct link_map *map = goipm_first_object(); map; map = map->l_next) {
    struct goipm_dynamic object = goipm_read_dynamic(map->l_addr, map->l_ld);
    uintptr_t address = address_in(&object, name);
    after_us |= goipm_is_ours(map->l_ld);
    if (!address || address_in(&object, "goipm_header")) continue;
    if (only || !after_us || (is_mpis(name) && !has_twin(&object, name))) return 0;
    only = address;
  }
  return only;
}

/* ---- dlsym ---- */

struct answer {
  const char *name;
  void *symbol;
};

static int substitute(struct dl_phdr_info *object, size_t size, void *argument) {
  (void)object, (void)size;
  struct answer *answer = argument;
  void *ours = goipm_own_export(answer->name);
  if (ours && only_definition(answer->name) == (uintptr_t)answer->symbol) answer->symbol = ours;
  return 1;
}

/* RTLD_DEFAULT and RTLD_NEXT go by the return address, so only a jump will do. */
__asm__(
    ".pushsection .text\n.p2align 4\n.globl goipm_dlsym\n.hidden goipm_dlsym\n.type goipm_dlsym, %function\n"
    "goipm_dlsym:\n"
#if defined(__x86_64__)
    "lea 1(%rdi), %rax\ncmp $1, %rax\nja goipm_dlsym_in\njmp dlsym@PLT\n"
#else
    "add x9, x0, 1\ncmp x9, 1\nb.ls 1f\nb goipm_dlsym_in\n1: b dlsym\n"
#endif
    ".size goipm_dlsym, . - goipm_dlsym\n.popsection");

__attribute__((used)) void *goipm_dlsym_in(void *handle, const char *name) {
  struct answer answer = {name, dlsym(handle, name)};
  if (answer.symbol && !goipm_local.inside && is_mpis(name)) dl_iterate_phdr(substitute, &answer); /* for its lock */
  return answer.symbol;
}

/* ---- References ---- */

struct reference {
  const char *name;
  void *slot;
  uintptr_t target;
  bool lazy; /* not bound yet */
};

typedef void visitor(const struct dl_phdr_info *object, const struct reference *reference);

static void each_import(const struct dl_phdr_info *object, visitor *visit) {
  struct goipm_dynamic dynamic = goipm_read_dynamic(object->dlpi_addr, goipm_dynamic_section(object));
  for (int i = 0; i < 2; i++) {
    for (const ElfW(Rela) *next = dynamic.relocations[i].first; next < dynamic.relocations[i].end; next++) {
      bool call = goipm_is_a_call(next);
      const ElfW(Sym) *symbol = call || goipm_stores_an_address(next) ? goipm_imported(&dynamic, next) : NULL;
      if (!symbol || next->r_addend) continue;
      struct reference reference = {dynamic.names + symbol->st_name, .slot = (void *)(dynamic.bias + next->r_offset)};
      memcpy(&reference.target, reference.slot, sizeof reference.target);
      reference.lazy = call && goipm_holds(object, (void *)reference.target);
      visit(object, &reference);
    }
  }
}

/* Ranks learn of each other in PMIx's fence, which an MPI that is bound deeply would call past us. */
static void redirect(const struct dl_phdr_info *object, const struct reference *reference) {
  const char *name = reference->name;
  void *ours = is_mpis(name) || starts_with(name, "PMIx_Fence") ? goipm_own_export(name)
               : strcmp(name, "dlsym") == 0                     ? (void *)goipm_dlsym
                                                                : NULL;
  uintptr_t only = ours && reference->target != (uintptr_t)ours ? only_definition(name) : 0;
  if (only && (reference->lazy || reference->target == only)) goipm_overwrite(object, reference->slot, (uintptr_t)ours);
}

struct arrival {
  const void *code;
  bool is_an_mpi;
};

/* The objects before the one that starts are wholly relocated, unlike some that another thread may be opening. */
static int redirect_objects(struct dl_phdr_info *object, size_t size, void *argument) {
  (void)size;
  const struct arrival *arrival = argument;
  bool starts = goipm_holds(object, arrival->code);
  if ((starts || arrival->is_an_mpi) && !goipm_holds(object, redirect)) each_import(object, redirect);
  return starts;
}

void goipm_redirect_references(const void *code) {
  int saved = errno;
  struct dl_phdr_info object;
  if (goipm_is_defined("PMPI_Init") && !goipm_setting_is_on("IPM_OFF") && goipm_object_at(code, &object)) {
    struct goipm_dynamic dynamic = goipm_read_dynamic(object.dlpi_addr, goipm_dynamic_section(&object));
    bool late_mpi = !goipm_is_initial("PMPI_Init") && address_in(&dynamic, "PMPI_Init");
    dl_iterate_phdr(redirect_objects, &(struct arrival){code, late_mpi});
  }
  errno = saved;
}

/* ---- What has gone past all the same ---- */

/* Only glibc 2.35 and later list the namespaces of dlmopen. */
static bool has_mpi_elsewhere(void) {
  const struct link_map *executable = goipm_first_object();
  const struct space {
    struct r_debug base;
    const struct space *next;
  } *space = NULL;
  for (const ElfW(Dyn) *entry = executable ? executable->l_ld : NULL; entry && entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == DT_DEBUG) space = (const void *)entry->d_un.d_ptr;
  while (space && space->base.r_version >= 2 && (space = space->next)) {
    for (const struct link_map *map = space->base.r_map; map; map = map->l_next) {
      struct goipm_dynamic object = goipm_read_dynamic(map->l_addr, map->l_ld);
      if (address_in(&object, "PMPI_Init")) return true;
    }
  }
  return false;
}

static void note_bypass(void) { __atomic_fetch_or(&goipm_header->flags, GOIPM_FLAG_BYPASSED, __ATOMIC_RELAXED); }

/* Calls of PMPI_ names are how tools and MPI itself go on. Of ambiguous names bind.c warns. */
static void note_if_direct(const struct dl_phdr_info *object, const struct reference *reference) {
  (void)object;
  const char *name = reference->name;
  struct dl_phdr_info home;
  if (reference->lazy || !starts_with(name, "MPI_") || goipm_is_ours((void *)reference->target) ||
      !goipm_own_export(name) || goipm_is_ambiguous(name) || !goipm_object_at((void *)reference->target, &home))
    return;
  struct goipm_dynamic dynamic = goipm_read_dynamic(home.dlpi_addr, goipm_dynamic_section(&home));
  if (*home.dlpi_name && has_twin(&dynamic, name) && address_in(&dynamic, "PMPI_Get_version")) note_bypass();
}

/* The objects that the process started with cannot be bound deeply. */
static int look_at_object(struct dl_phdr_info *object, size_t size, void *seen) {
  (void)size;
  size_t number = (*(size_t *)seen)++;
  if (number == 0 && has_mpi_elsewhere()) note_bypass();
  if (number >= goipm_initial_objects() && goipm_is_defined("PMPI_Init")) each_import(object, note_if_direct);
  return 0;
}

static void look_for_bypasses(void) {
  if (goipm_header->modules & GOIPM_MODULE_MPI) dl_iterate_phdr(look_at_object, &(size_t){0});
}

GOIPM_INTERPOSER(.close = look_for_bypasses);

/* Without the list's lock, which a forked child may find taken for good. */
__attribute__((destructor)) static void explain_missing_profile(void) {
  if (has_mpi_elsewhere() && !goipm_setting_is_on("IPM_OFF"))
    goipm_say("the program has opened MPI with dlmopen, where its calls cannot be counted; use dlopen");
}
