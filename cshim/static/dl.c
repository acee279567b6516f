/* In libgoipm.a these take the place of dlopen, dlsym and their kin, so that the rest of the profiler is the very code
   of libgoipm.so. They answer for the executable from the linker's table, and pass all else to the dynamic linker, if
   there is one. */
#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "linked.h"

extern const char __ehdr_start[] __attribute__((visibility("hidden"))), _end[] __attribute__((visibility("hidden")));

/* Both the executable's name and its handle. */
static char executable[] = "/proc/self/exe";

static bool in_executable(const void *address) {
  return (const char *)address >= __ehdr_start && (const char *)address < _end;
}

static bool is_dynamic(void) {
  const ElfW(Phdr) *segments = (const ElfW(Phdr) *)getauxval(AT_PHDR);
  for (size_t i = 0; i < getauxval(AT_PHNUM); i++)
    if (segments[i].p_type == PT_INTERP) return true;
  return false;
}

static int compare(const void *name, const void *symbol) {
  return strcmp(name, ((const struct goipm_linked *)symbol)->name);
}

static const struct goipm_linked *find(const char *name) {
  return bsearch(name, goipm_linked_symbols, goipm_linked_count, sizeof *goipm_linked_symbols, compare);
}

static const struct goipm_linked *part_of(const void *handle) {
  const struct goipm_linked *part = handle;
  return part >= goipm_linked_symbols && part < goipm_linked_symbols + goipm_linked_count ? part : NULL;
}

/* If libgoipm.so is loaded too, it is passed over, or the job would be profiled twice. */
static void *next_shared(const char *name) {
  void *(*beyond)(const char *, const void *) = (__typeof__(beyond))dlsym(RTLD_NEXT, "goipm_next_symbol");
  void *symbol = dlsym(RTLD_NEXT, name);
  Dl_info home, preloaded;
  bool twice = symbol && beyond && dladdr(symbol, &home) && dladdr((void *)beyond, &preloaded) &&
               home.dli_fbase == preloaded.dli_fbase;
  return twice ? beyond(name, NULL) : symbol;
}

static void *defined(const char *name) {
  const struct goipm_linked *symbol = find(name);
  return symbol && symbol->real != symbol->ours && in_executable(symbol->real) ? symbol->real : NULL;
}

void *goipm_linked_dlsym(void *handle, const char *name) {
  if (part_of(handle)) return part_of(handle)->real;
  if (handle != executable && handle != RTLD_NEXT && handle != RTLD_DEFAULT) return dlsym(handle, name);
  void *symbol = defined(name);
  if (symbol || !is_dynamic()) return symbol;
  return handle == RTLD_DEFAULT ? dlsym(handle, name) : next_shared(name);
}

int goipm_linked_dlclose(void *handle) { return handle == executable || part_of(handle) ? 0 : dlclose(handle); }

void *goipm_linked_dlvsym(void *handle, const char *name, const char *version) {
  return is_dynamic() ? dlvsym(handle == executable ? RTLD_NEXT : handle, name, version) : NULL;
}

void *goipm_linked_dlopen(const char *path, int mode) {
  if (!path[0] || strcmp(path, executable) == 0) return executable;
  const char *slash = strrchr(path, '/');
  const struct goipm_linked *part = slash && !(mode & RTLD_NOLOAD) ? find(slash + 1) : NULL;
  if (part) return (void *)part;
  /* By name, since the linker warns of a static program that mentions dlopen. */
  void *(*open_object)(const char *, int) =
      is_dynamic() ? (__typeof__(open_object))dlsym(RTLD_DEFAULT, "dlopen") : NULL;
  return open_object ? open_object(path, mode) : NULL;
}

int goipm_linked_dladdr(const void *address, Dl_info *home) {
  if (!in_executable(address)) return is_dynamic() && dladdr(address, home);
  *home = (Dl_info){.dli_fname = executable, .dli_fbase = (void *)__ehdr_start};
  return 1;
}

const char *goipm_linked_dlerror(void) { return (is_dynamic() ? dlerror() : NULL) ?: "it is not linked in"; }
