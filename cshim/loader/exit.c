/* The end of a profiled process that never started MPI. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "goipm.h"
#include "goipm_serial.h"

enum { OUT_OF_THE_WAY = 200 }; /* programs count on getting the lowest free descriptor */

/* Once descriptor 2 has been closed, the number may stand for a data file, which the banner must not land in. */
static struct {
  bool closed;
  int copy; /* of what it was; 0 for none */
  struct stat identity;
} original;

static pid_t owner;
static bool forked;

static int copy_of_stderr(void) {
  int copy = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, OUT_OF_THE_WAY);
  return copy >= 0 ? copy : fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

static bool may_report(void) {
  struct goipm_header *header = goipm_header;
  return header ? !(header->flags & GOIPM_FLAG_MPI) : goipm_is_expected();
}

void goipm_stderr_closes(void) {
  if (original.closed || getpid() != owner) return; /* a child of vfork shares this memory */
  original.closed = true;
  if (forked || !may_report()) return; /* whoever reads a daemon's stderr waits for its end */
  int saved = errno, copy = copy_of_stderr();
  if (copy > 0 && fstat(copy, &original.identity) == 0) original.copy = copy;
  errno = saved;
}

/* The application may have closed the copy as well, and used its number again. */
static bool copy_is_intact(void) {
  struct stat now;
  return original.copy && fstat(original.copy, &now) == 0 && now.st_dev == original.identity.st_dev &&
         now.st_ino == original.identity.st_ino;
}

static void finish_on_original_stderr(void) {
  int theirs = copy_of_stderr();
  int ours = copy_is_intact() ? original.copy : open("/dev/null", O_WRONLY | O_CLOEXEC);
  if (ours < 0 || dup2(ours, STDERR_FILENO) < 0) return;
  goipm_finish(NULL);
  /* libc has yet to flush its streams. */
  if (theirs >= 0) {
    dup2(theirs, STDERR_FILENO);
  } else {
    close(STDERR_FILENO);
  }
}

static void finish(int status, void *unused) {
  (void)status, (void)unused;
  struct goipm_header *header = goipm_header;
  /* A thread that is inside has called exit from a signal handler that interrupted the profiler. */
  if (!header || header->flags & GOIPM_FLAG_MPI || header->pid != getpid() || goipm_local.inside) return;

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
  if (original.closed) {
    finish_on_original_stderr();
  } else {
    goipm_finish(NULL);
  }
  goipm_local.inside = 0;
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void in_child(void) {
  owner = getpid();
  forked = true;
  if (copy_is_intact()) close(original.copy);
  original.copy = 0;
}

/* A handler that is registered before main, and belongs to no library, runs after all destructors. A Fortran
   program's last writes come from one of those. */
__attribute__((constructor(200))) static void await_exit(void) {
  int saved = errno;
  owner = getpid();
  if (fcntl(STDERR_FILENO, F_GETFD) < 0) original.closed = true;
  pthread_atfork(NULL, NULL, in_child);
  on_exit(finish, NULL);
  errno = saved;
}
