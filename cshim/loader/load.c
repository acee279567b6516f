/* The first things that the library does in any process. */
#include "bypass.h"
#include "exports.h"
#include "goipm_nvidia.h"
#include "hooks.h"

/* gprof's hook, which every shared object calls before its constructors. Ours run too late: another library's may ask
   for MPI, or open a file in the place of a closed stdout. */
GOIPM_API __attribute__((no_sanitize("address"))) void __gmon_start__(void) {
#ifdef __SANITIZE_ADDRESS__ /* our own checked build runs before the sanitizer's constructor */
  extern void __asan_init(void);
  __asan_init();
#endif
  goipm_note_streams();
  goipm_update_exports();
  goipm_take_over_references(__builtin_return_address(0));
  goipm_redirect_references(__builtin_return_address(0));
  goipm_set_hooks();
  goipm_notice_driver(__builtin_return_address(0));
}

/* A program that was built with -pg has that hook for itself, and musl does not call it. glibc passes a
   constructor the arguments of main. */
__attribute__((constructor(101))) static void start_late(int count, char **arguments) {
  goipm_update_exports();
  goipm_set_hooks();
  goipm_review_hooks(count, arguments);
}

/* GCC's AddressSanitizer refuses to start behind another library, lest that have its own malloc. */
GOIPM_API __attribute__((no_sanitize("address"))) const char *__asan_default_options(void) {
  return "verify_asan_link_order=0";
}
