/* What every part of the library shares. The files of this folder call nothing outside it but libc. */
#include <stdlib.h>
#include <strings.h>

#include "goipm_base.h"
#include "goipm_walk.h"

struct goipm_header *goipm_header;
unsigned goipm_frames_used;
__thread struct goipm_local goipm_local;
bool goipm_is_expected;

bool goipm_setting_is_on(const char *name) {
  const char *value = getenv(name);
  return value &&
         !(strcasecmp(value, "1") && strcasecmp(value, "on") && strcasecmp(value, "yes") && strcasecmp(value, "true"));
}

bool goipm_is_ours(const void *address) {
  extern const char __ehdr_start[] __attribute__((visibility("hidden"))), _end[] __attribute__((visibility("hidden")));
  return (const char *)address >= __ehdr_start && (const char *)address < _end;
}

/* The dynamic linker gives every copy the first one's variable. */
bool goipm_is_first_copy(void) { return goipm_is_ours(&goipm_header); }

bool goipm_has_glibc(void) {
  extern const char *gnu_get_libc_version(void) __attribute__((weak));
  extern int on_exit(void (*)(int, void *), void *) __attribute__((weak)); /* gcompat has only the first */
  return gnu_get_libc_version && on_exit;
}
