/* The processes that are never profiled. */
#include <link.h>
#include <string.h>

#include "goipm_base.h"

static int is_valgrinds(struct dl_phdr_info *object, size_t size, void *unused) {
  (void)size, (void)unused;
  return object->dlpi_name && strstr(object->dlpi_name, "/vgpreload_core-");
}

/* They take Go's stacks and threads for errors of the program, and times mean nothing under them. */
static const char *checker(void) {
#ifndef __SANITIZE_ADDRESS__ /* then it is we who are being checked */
  extern char __asan_init __attribute__((weak)), __tsan_init __attribute__((weak)), __msan_init __attribute__((weak)),
      __hwasan_init __attribute__((weak)), __lsan_do_leak_check __attribute__((weak));
  if (&__asan_init || &__tsan_init || &__msan_init || &__hwasan_init || &__lsan_do_leak_check) return "a sanitizer";
#endif
  return dl_iterate_phdr(is_valgrinds, NULL) ? "Valgrind" : NULL;
}

static bool decide(void) {
  if (!goipm_is_first_copy()) return false;
  if (goipm_setting_is_on("IPM_OFF")) {
    goipm_debug("not profiling: IPM_OFF is set");
  } else if (!goipm_has_glibc()) {
    goipm_say("not profiling: this program's C library is not glibc");
  } else if (checker()) {
    goipm_say("not profiling: the program runs under %s", checker());
  } else {
    return true;
  }
  return false;
}

bool goipm_may_profile(void) {
  static bool refused; /* so that it is said once */
  if (!__atomic_load_n(&refused, __ATOMIC_RELAXED) && decide()) return true;
  __atomic_store_n(&refused, true, __ATOMIC_RELAXED);
  return false;
}
