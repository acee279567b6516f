/* A program may ask whether a function is there, by a weak reference or by dlsym, and must hear what it would have
   heard without us. So a name that no other object defines is hidden from the dynamic linker, by giving it a version
   that is not the default in our own table. The objects that the process started with were bound before we could do
   that, and their weak references are set back to null.

   dlopen may bring a name's definition together with its callers, so we must learn of new objects before they are
   bound. Every shared object refers to __cxa_finalize. We export that as an indirect function, whose resolver the
   dynamic linker runs when it has mapped all new objects and begins to bind the first. */
#include "exports.h"

#include <errno.h>
#include <string.h>

#include "../base/dynamic.h"

enum {
  MOST_EXPORTS = 8192,
  VISIBLE = VER_NDX_GLOBAL,
  HIDDEN = 0x8000 | 3, /* the second node of openmp.map, since a reference without a version matches the first */
};

/* Who else defines a name. */
enum owner {
  NOBODY,
  ONE_LATER,     /* an object that was opened later */
  SEVERAL_LATER, /* each may have a scope of its own, and we can pass a name on to only one */
  INITIAL,       /* an object that the process started with, which comes first in every scope */
  EXEMPT,        /* the name is our own, or has a version */
};

typedef void finaliser(void *object);

/* All of this is guarded by the lock that dl_iterate_phdr holds. */
static struct {
  bool started;
  struct dl_phdr_info object;
  struct goipm_dynamic dynamic;
  struct goipm_definitions exports;
  uint8_t owners[MOST_EXPORTS]; /* by the symbol's index */
  const struct link_map *first; /* the executable; any other may go */
  size_t initial;               /* objects that the process started with */
  size_t listed;                /* objects at the last update */
  unsigned long long ever_added;
  bool may_own[1021];     /* by the address of an object that was opened later */
  size_t possible_owners; /* of the listed objects */
  bool unpublished;       /* owners has changed */
  bool had_namesakes;     /* some name has had several owners */
  finaliser *cxa_finalize;
} own;

/* ---- Our own names ---- */

static const ElfW(Sym) * definition(const struct goipm_dynamic *object, const char *name) {
  return goipm_definition(object, name, goipm_gnu_hash(name));
}

static bool is_a_copy(const struct goipm_dynamic *object) { return definition(object, "goipm_header") != NULL; }

static const char *name_at(uint32_t index) { return own.dynamic.names + own.dynamic.symbols[index].st_name; }

static uint32_t index_of(const char *name) {
  const ElfW(Sym) *symbol = definition(&own.dynamic, name);
  return symbol && symbol - own.dynamic.symbols < MOST_EXPORTS ? symbol - own.dynamic.symbols : 0;
}

static void exempt_own_names(void) {
  for (uint32_t i = own.exports.first; i < own.exports.end; i++)
    if (own.dynamic.versions[i] != VISIBLE || strncmp(name_at(i), "goipm_", strlen("goipm_")) == 0)
      own.owners[i] = EXEMPT;
  own.owners[index_of("ompt_start_tool")] = own.owners[index_of("__gmon_start__")] = EXEMPT;
}

/* Most objects have few names, and none of ours. */
static bool may_share_a_name(const struct goipm_dynamic *object) {
  struct goipm_definitions names = goipm_definitions(object);
  if (!object->gnu_hash || names.end - names.first > own.exports.end) return true;
  for (uint32_t i = 0; i < names.end - names.first; i++)
    if (goipm_has_hash(&own.dynamic, names.hashes[i])) return true;
  return false;
}

/* Returns whether the object has become an owner. */
static bool examine(const struct goipm_dynamic *object, bool initial) {
  bool owns = false;
  if (is_a_copy(object) || !may_share_a_name(object)) return false;
  for (uint32_t i = own.exports.first; i < own.exports.end; i++) {
    uint32_t hash = own.exports.hashes[i - own.exports.first];
    if (own.owners[i] >= INITIAL) continue;
    if (goipm_definition(object, name_at(i), hash & ~1u) ||
        (object->gnu_hash && goipm_definition(object, name_at(i), hash | 1))) {
      own.owners[i] = initial ? INITIAL : own.owners[i] == NOBODY ? ONE_LATER : SEVERAL_LATER;
      own.had_namesakes |= own.owners[i] == SEVERAL_LATER;
      owns = true;
    }
  }
  return owns;
}

static void publish(void) {
  size_t size = own.exports.end * sizeof *own.dynamic.versions;
  bool writable = false;
  for (uint32_t i = own.exports.first; i < own.exports.end; i++) {
    ElfW(Half) version = own.owners[i] == ONE_LATER || own.owners[i] == INITIAL ? VISIBLE : HIDDEN;
    if (own.owners[i] == EXEMPT || own.dynamic.versions[i] == version) continue;
    if (!writable && !(writable = goipm_set_writable(&own.object, own.dynamic.versions, size, true))) return;
    __atomic_store_n(&own.dynamic.versions[i], version, __ATOMIC_RELAXED);
  }
  if (writable) goipm_set_writable(&own.object, own.dynamic.versions, size, false);
  own.unpublished = false;
}

/* ---- The objects that the process started with ---- */

/* The first copy would take another's functions for the real ones. */
static void hide_copy(const struct dl_phdr_info *object, const struct goipm_dynamic *copy) {
  struct goipm_definitions exports = goipm_definitions(copy);
  size_t size = exports.end * sizeof *copy->versions;
  if (!copy->versions || !goipm_set_writable(object, copy->versions, size, true)) return;
  for (uint32_t i = exports.first; i < exports.end; i++)
    if (copy->versions[i] == VISIBLE) copy->versions[i] = HIDDEN;
  goipm_set_writable(object, copy->versions, size, false);
}

static int find_own(struct dl_phdr_info *object, size_t size, void *unused) {
  (void)size, (void)unused;
  const ElfW(Dyn) *section = goipm_dynamic_section(object);
  if (!goipm_is_ours(section)) return 0;
  own.object = (struct dl_phdr_info){object->dlpi_addr, .dlpi_phdr = object->dlpi_phdr, object->dlpi_phnum};
  own.dynamic = goipm_read_dynamic(object->dlpi_addr, section);
  own.exports = goipm_definitions(&own.dynamic);
  return 1;
}

static int examine_initial(struct dl_phdr_info *object, size_t size, void *unused) {
  (void)size, (void)unused;
  struct goipm_dynamic dynamic = goipm_read_dynamic(object->dlpi_addr, goipm_dynamic_section(object));
  if (dynamic.symbols == own.dynamic.symbols) return 0;
  if (is_a_copy(&dynamic)) hide_copy(object, &dynamic);
  examine(&dynamic, true);
  const ElfW(Sym) *finalize = own.cxa_finalize || is_a_copy(&dynamic) ? NULL : definition(&dynamic, "__cxa_finalize");
  if (finalize) own.cxa_finalize = (finaliser *)(dynamic.bias + finalize->st_value);
  return 0;
}

static int null_weak_references(struct dl_phdr_info *object, size_t size, void *unused) {
  (void)size, (void)unused;
  struct goipm_dynamic dynamic = goipm_read_dynamic(object->dlpi_addr, goipm_dynamic_section(object));
  for (const ElfW(Rela) *next = dynamic.relocations[0].first; next < dynamic.relocations[0].end; next++) {
    void *slot = (void *)(dynamic.bias + next->r_offset), *target;
    if (!goipm_stores_an_address(next) || next->r_addend) continue;
    memcpy(&target, slot, sizeof target);
    const ElfW(Sym) *symbol = goipm_is_ours(target) ? goipm_imported(&dynamic, next) : NULL;
    uint32_t index =
        symbol && ELF64_ST_BIND(symbol->st_info) == STB_WEAK ? index_of(dynamic.names + symbol->st_name) : 0;
    if (index && own.owners[index] == NOBODY) goipm_overwrite(object, slot, 0);
  }
  return 0;
}

/* dl_iterate_phdr may fault on an object whose thread-local storage dlopen has yet to set up, so we use the list that
   is kept for debuggers. */
static const struct link_map *first_loaded(const struct dl_phdr_info *executable) {
  const struct link_map *map = NULL;
  for (const ElfW(Dyn) *entry = goipm_dynamic_section(executable); entry && entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == DT_DEBUG && entry->d_un.d_ptr) map = ((const struct r_debug *)entry->d_un.d_ptr)->r_map;
  return map;
}

static size_t count_loaded(void) {
  size_t count = 0;
  for (const struct link_map *map = own.first; map; map = map->l_next) count++;
  return count;
}

static void start(const struct dl_phdr_info *executable) {
  own.started = true;
  dl_iterate_phdr(find_own, NULL);
  if (!own.dynamic.versions || own.exports.end > MOST_EXPORTS) return;
  if (!goipm_is_first_copy()) return hide_copy(&own.object, &own.dynamic);
  exempt_own_names();
  dl_iterate_phdr(examine_initial, NULL);
  dl_iterate_phdr(null_weak_references, NULL);
  own.first = first_loaded(executable);
  own.listed = own.initial = count_loaded();
  own.ever_added = executable->dlpi_adds;
  if (!own.first || !own.cxa_finalize) return; /* what we hid would stay so */
  own.owners[index_of("__cxa_finalize")] = INITIAL;
  publish();
}

/* ---- Objects that are opened later ---- */

static bool *may_own_of(const struct link_map *map) { return &own.may_own[(uintptr_t)map % sizeof own.may_own]; }

static size_t count_possible_owners(void) {
  size_t count = 0;
  for (const struct link_map *map = own.first; map; map = map->l_next) count += *may_own_of(map);
  return count;
}

/* New objects come last, but ever_added counts other namespaces' too. If an object may have gone, the owners are
   counted again. Only they are examined for that: a child that another thread forks meanwhile finds the lock taken. */
static void update(unsigned long long ever_added) {
  size_t listed = count_loaded(), added = ever_added - own.ever_added, to_the_end = listed;
  bool recount = listed != own.listed + added;
  if (!added && !recount) return;
  own.listed = listed;
  own.ever_added = ever_added;
  if (!added && count_possible_owners() == own.possible_owners) recount = false; /* none of them has gone */
  own.unpublished |= recount;
  for (uint32_t i = own.exports.first; recount && i < own.exports.end; i++)
    if (own.owners[i] < INITIAL) own.owners[i] = NOBODY;
  for (const struct link_map *map = own.first; map; map = map->l_next, to_the_end--) {
    bool *may_own = may_own_of(map);
    if (to_the_end > added && !(recount && *may_own)) continue;
    struct goipm_dynamic dynamic = goipm_read_dynamic(map->l_addr, map->l_ld);
    if (examine(&dynamic, false)) *may_own = own.unpublished = true;
  }
  own.possible_owners = count_possible_owners();
  if (own.unpublished) publish();
}

static int under_lock(struct dl_phdr_info *executable, size_t size, void *unused) {
  (void)size, (void)unused;
  if (!own.started) start(executable);
  if (own.first && own.cxa_finalize) update(executable->dlpi_adds);
  return 1;
}

void goipm_update_exports(void) {
  int saved = errno;
  dl_iterate_phdr(under_lock, NULL);
  errno = saved;
}

__attribute__((used)) static finaliser *resolve_cxa_finalize(void) {
  goipm_update_exports();
  return own.cxa_finalize;
}

/* It starts out hidden: the dynamic linker would run the resolver before it has relocated us. */
GOIPM_API finaliser goipm_export_cxa_finalize __attribute__((ifunc("resolve_cxa_finalize")));
__asm__(".symver goipm_export_cxa_finalize, __cxa_finalize@GOMP_1.0");

static int take_over_references(struct dl_phdr_info *object, size_t size, void *code) {
  (void)size;
  if (!goipm_holds(object, code)) return 0;
  const struct link_map *map = own.first;
  while (map && map->l_ld != goipm_dynamic_section(object)) map = map->l_next;
  if (!map || !*may_own_of(map)) return 1;
  struct goipm_dynamic dynamic = goipm_read_dynamic(map->l_addr, map->l_ld);
  for (const ElfW(Rela) *next = dynamic.relocations[0].first; next < dynamic.relocations[0].end; next++) {
    if (!goipm_stores_an_address(next) || next->r_addend) continue;
    const ElfW(Sym) *symbol = &dynamic.symbols[ELF64_R_SYM(next->r_info)];
    void *slot = (void *)(dynamic.bias + next->r_offset);
    uintptr_t itself = dynamic.bias + symbol->st_value;
    if (ELF64_ST_VISIBILITY(symbol->st_other) != STV_DEFAULT || memcmp(slot, &itself, sizeof itself) != 0) continue;
    uint32_t index = index_of(dynamic.names + symbol->st_name);
    if (own.owners[index] == ONE_LATER)
      goipm_overwrite(object, slot, own.dynamic.bias + own.dynamic.symbols[index].st_value);
  }
  return 1;
}

void goipm_take_over_references(const void *code) {
  int saved = errno;
  dl_iterate_phdr(take_over_references, (void *)code);
  errno = saved;
}

/* ---- Questions ---- */

const struct link_map *goipm_first_object(void) { return own.cxa_finalize ? own.first : NULL; }

size_t goipm_initial_objects(void) { return own.initial; }

void *goipm_own_export(const char *name) {
  uint32_t index = goipm_first_object() ? index_of(name) : 0;
  return index ? (void *)(own.dynamic.bias + own.dynamic.symbols[index].st_value) : NULL;
}

bool goipm_is_defined(const char *name) { return goipm_first_object() && own.owners[index_of(name)] != NOBODY; }

bool goipm_is_initial(const char *name) { return own.owners[index_of(name)] == INITIAL; }

bool goipm_may_be_ambiguous(void) { return own.had_namesakes; }

bool goipm_is_ambiguous(const char *name) { return own.owners[index_of(name)] == SEVERAL_LATER; }

static int requires(struct dl_phdr_info *object, size_t size, void *name) {
  (void)size;
  struct goipm_dynamic dynamic = goipm_read_dynamic(object->dlpi_addr, goipm_dynamic_section(object));
  for (int i = 0; i < 2; i++) {
    for (const ElfW(Rela) *next = dynamic.relocations[i].first; next < dynamic.relocations[i].end; next++) {
      const ElfW(Sym) *symbol = goipm_imported(&dynamic, next);
      if (symbol && ELF64_ST_BIND(symbol->st_info) != STB_WEAK && strcmp(dynamic.names + symbol->st_name, name) == 0)
        return 1;
    }
  }
  return 0;
}

bool goipm_is_required(const char *name) { return dl_iterate_phdr(requires, (void *)name); }
