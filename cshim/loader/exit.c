/* The end of a profiled process that never started MPI. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "goipm_base.h"

#pragma weak on_exit /* musl has none */

static void finish(int status, void *unused) {
  (void)status, (void)unused;
  struct goipm_header *header = goipm_header;
  /* A thread that is inside has called exit from a signal handler that interrupted the profiler. */
  if (!header || header->flags & GOIPM_FLAG_MPI || header->pid != getpid() || goipm_local.inside) return;
  if (header->flags &
      GOIPM_FLAG_MPI_CALLED) { /* it would pass for a program without MPI, all of whose time is useful */
    goipm_say("no profile: MPI_Init failed, or its Fortran binding reached MPI past the profiler");
    return goipm_give_up();
  }

  /* The banner follows the program's output. If nobody reads that any more, the signal waits for the log. */
  sigset_t broken_pipe, mask;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &mask);
  goipm_local.inside = UINTPTR_MAX;
  if (ftrylockfile(stdout) == 0) {
    fflush(stdout);
    funlockfile(stdout);
  }
  goipm_attach(); /* any thread may call exit */
  goipm_finish(NULL);
  goipm_local.inside = 0;
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

/* A handler that is registered before main, and belongs to no library, runs after all destructors. A Fortran
   program's last writes come from one of those. */
__attribute__((constructor(200))) static void await_exit(void) {
  int saved = errno;
  if (on_exit && goipm_is_first_copy()) on_exit(finish, NULL);
  errno = saved;
}
