/* What the dynamic linker has loaded, and what it can find. */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "goipm_base.h"

struct listing {
  struct goipm_object *objects;
  size_t capacity, count;
  char *paths;
  size_t room, size;
};

static void read_build_id(struct goipm_object *object, const ElfW(Phdr) * segment) {
  const char *next = (const char *)(object->bias + segment->p_vaddr), *end = next + segment->p_memsz;
  size_t round = segment->p_align == 8 ? 7 : 3;
  while (next + sizeof(ElfW(Nhdr)) <= end) {
    const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)next;
    const char *value = next + ((sizeof *note + note->n_namesz + round) & ~round);
    next = value + ((note->n_descsz + round) & ~round);
    if (next <= end && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && memcmp(note + 1, "GNU", 4) == 0 &&
        note->n_descsz <= sizeof object->build_id) {
      memcpy(object->build_id, value, note->n_descsz);
      object->build_id_size = note->n_descsz;
    }
  }
}

static int list_object(struct dl_phdr_info *info, size_t size, void *argument) {
  (void)size;
  struct listing *listing = argument;
  const char *path = info->dlpi_name ? info->dlpi_name : "";
  size_t length = strlen(path) + 1;
  if (listing->size + length <= listing->room) memcpy(listing->paths + listing->size, path, length);
  listing->size += length;
  if (listing->count++ >= listing->capacity) return 0;
  struct goipm_object *object = &listing->objects[listing->count - 1];
  *object = (struct goipm_object){.bias = info->dlpi_addr, .start = UINTPTR_MAX};
  for (int i = 0; i < info->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
    uintptr_t start = object->bias + segment->p_vaddr, end = start + segment->p_memsz;
    if (segment->p_type == PT_NOTE) read_build_id(object, segment);
    if (segment->p_type != PT_LOAD) continue;
    if (start < object->start) object->start = start;
    if (end > object->end) object->end = end;
  }
  return 0;
}

size_t goipm_copy_objects(struct goipm_object *objects, size_t capacity, char *paths, size_t *size) {
  struct listing listing = {.objects = objects, .capacity = capacity, .paths = paths, .room = *size};
  dl_iterate_phdr(list_object, &listing);
  *size = listing.size;
  return listing.count;
}

/* Not their sum: after dlmopen, glibc's count of removals can fall. */
static int read_changes(struct dl_phdr_info *first, size_t size, void *changes) {
  (void)size;
  *(uint64_t *)changes = (1 + first->dlpi_adds) << 32 | (uint32_t)first->dlpi_subs;
  return 1;
}

uint64_t goipm_object_changes(void) {
  uint64_t changes = 1;
  dl_iterate_phdr(read_changes, &changes);
  return changes;
}

struct goipm_object *goipm_list_objects(size_t *count) {
  for (size_t capacity = 0, room = 0;;) { /* until no other thread has loaded more meanwhile */
    struct goipm_object *objects = malloc(capacity * sizeof *objects + room + 1);
    *count = 0;
    if (!objects) return NULL;
    char *path = (char *)(objects + capacity);
    size_t size = room, found = goipm_copy_objects(objects, capacity, path, &size);
    if (found <= capacity && size <= room) {
      for (; *count < found; path += strlen(path) + 1) objects[(*count)++].path = path;
      return objects;
    }
    free(objects);
    capacity = found;
    room = size;
  }
}

/* Looks in a loaded object and in what it depends on. A hit keeps the object loaded, since its address is cached. */
static void *find_from(const char *path, const char *name) {
  void *handle = path && *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  if (!handle) return NULL;
  void *symbol = dlsym(handle, name);
  if (symbol && !goipm_is_ours(symbol)) return symbol;
  dlclose(handle);
  return NULL;
}

void *goipm_first_symbol(const char *name) {
  size_t count;
  struct goipm_object *objects = goipm_list_objects(&count);
  void *symbol = NULL;
  for (size_t i = 0; i < count && !symbol; i++) symbol = find_from(objects[i].path, name);
  free(objects);
  dlerror();
  return symbol;
}

void *goipm_next_symbol(const char *name, const void *caller) {
  Dl_info home;
  void *symbol = dlsym(RTLD_NEXT, name);
  if (!symbol && caller && dladdr(caller, &home)) symbol = find_from(home.dli_fname, name);
  if (!symbol) symbol = goipm_first_symbol(name); /* a tail call, or a call through a pointer, hides the caller */
  dlerror();
  return symbol;
}

static char own_folder[PATH_MAX];

/* A relative LD_PRELOAD must be resolved before the application changes its folder; an absolute one can wait. */
static void find_own_folder(bool now) {
  Dl_info self;
  if (*own_folder || !dladdr(own_folder, &self) || (!now && self.dli_fname[0] == '/')) return;
  if (!realpath(self.dli_fname, own_folder)) snprintf(own_folder, sizeof own_folder, "%s", self.dli_fname);
  char *slash = strrchr(own_folder, '/');
  if (slash) *slash = 0;
}

__attribute__((constructor)) static void note_own_folder(void) {
  const char *preload = getenv("LD_PRELOAD");
  if (!preload || preload[0] != '/' || strpbrk(preload, " :")) find_own_folder(false);
}

const char *goipm_own_folder(void) {
  find_own_folder(true);
  return own_folder;
}

void *goipm_open_part(const char *name) {
  char path[PATH_MAX + 64];
  snprintf(path, sizeof path, "%s/goipm/%s", goipm_own_folder(), name);
  void *part = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (part) {
    goipm_debug("loaded %s", path);
  } else {
    goipm_say("not profiling: %s; build and install goipm again, with this MPI's compiler on PATH", dlerror());
  }
  return part;
}
