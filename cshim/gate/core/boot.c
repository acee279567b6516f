/* Linked with the Go archive into core.so, where it stands between Go's runtime and the process. */
#include <signal.h>
#include <string.h>

#include "../boot.h"

/* The Makefile has renamed the archive's .init_array, so that Go starts when we say, and with what we give it. */
typedef void initialiser(int argc, char **argv);
extern initialiser *__start_goipm_go_init[], *__stop_goipm_go_init[];

extern int64_t goipm_core_enter(struct goipm_message *message);

static void boot(char **arguments) {
  for (initialiser **next = __start_goipm_go_init; next < __stop_goipm_go_init; next++) (*next)(1, arguments);
}

GOIPM_API struct goipm_core goipm_core = {
    .take_memory = goipm_core_take_memory,
    .take_more_memory = goipm_core_take_more_memory,
    .return_memory = goipm_core_return_memory,
    .take_threads = goipm_core_take_threads,
    .boot = boot,
    .enter = goipm_core_enter,
};

/* Go sees no handler and installs none. The gate borrows its fault handler when it wants one. */
int __wrap_sigaction(int signal, const struct sigaction *action, struct sigaction *old) {
  if (old) memset(old, 0, sizeof *old);
  if (action && signal == SIGSEGV && !goipm_core.fault) goipm_core.fault = action->sa_sigaction;
  return 0;
}
