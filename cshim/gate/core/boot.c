/* Linked with the Go archive into core.so, where it stands between Go's runtime and the process. */
#include <pthread.h>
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

GOIPM_API struct goipm_core goipm_core = {.boot = boot, .enter = goipm_core_enter};

/* Go sees no handler and installs none. The gate borrows its fault handler when it wants one. */
int __wrap_sigaction(int signal, const struct sigaction *action, struct sigaction *old) {
  if (old) memset(old, 0, sizeof *old);
  if (action && signal == SIGSEGV && !goipm_core.fault) goipm_core.fault = action->sa_sigaction;
  return 0;
}

int __real_pthread_attr_init(pthread_attr_t *attributes);

/* Otherwise each of Go's threads reserves ulimit -s, which jobs set to gigabytes. */
int __wrap_pthread_attr_init(pthread_attr_t *attributes) {
  int error = __real_pthread_attr_init(attributes);
  if (!error) pthread_attr_setstacksize(attributes, goipm_core.stack);
  return error;
}
