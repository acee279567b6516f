/* Lends Go a fault handler and a signal stack. One thread borrows at a time: it holds the life cycle's lock. */
#include <pthread.h>

#include "boot.h"

enum { FAULTS = 2 };
static const int faults[FAULTS] = {SIGSEGV, SIGBUS};

static struct {
  const struct goipm_core *core;
  pthread_t thread;
  struct sigaction actions[FAULTS];
  stack_t stack;
} loan;

static void dispatch(int signal, siginfo_t *info, void *context) {
  const struct sigaction *theirs = &loan.actions[signal == SIGBUS];
  if (pthread_equal(pthread_self(), loan.thread) && info->si_code > 0 && loan.core->fault) {
    loan.core->fault(signal, info, context);
    return;
  }
  /* The application's own: with its handler back, a fault happens again, and a signal that was sent is resent. */
  sigaction(signal, theirs, NULL);
  if (info->si_code <= 0) raise(signal);
}

void goipm_lend_faults(const struct goipm_core *core) {
  static char stack[64 << 10];
  struct sigaction ours = {.sa_sigaction = dispatch, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  sigfillset(&ours.sa_mask);
  loan.core = core;
  loan.thread = pthread_self();
  sigaltstack(NULL, &loan.stack);
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  for (int i = 0; i < FAULTS; i++) sigaction(faults[i], &ours, &loan.actions[i]);
}

void goipm_reclaim_faults(void) {
  for (int i = 0; i < FAULTS; i++) {
    struct sigaction now;
    if (sigaction(faults[i], NULL, &now) == 0 && now.sa_sigaction == dispatch)
      sigaction(faults[i], &loan.actions[i], NULL);
  }
  sigaltstack(&loan.stack, NULL);
}
