/* The application must get no SIGCHLD, find no child to wait for, and run no handlers of fork. So a go-between that
   ends without a signal starts the process and leaves it an orphan. Both share our memory until then, and copy nothing.
 */
#include "spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../base/dynamic.h"

struct launch {
  _Alignas(16) char stacks[2][16384];
  char path[PATH_MAX];
  const char *arguments[3];
  int input;
  volatile bool failed;
  const char *environment[];
};

/* Not through libc's functions, which we and others interpose. */
__attribute__((no_sanitize("address"))) static int become(void *data) {
  struct launch *launch = data;
  if (launch->input != 0) syscall(SYS_dup3, launch->input, 0, 0);
  syscall(SYS_fcntl, 0, F_SETFD, 0);
  syscall(SYS_close, 1); /* a launcher waits for whoever holds its pipes */
  syscall(SYS_close, 2);
  launch->failed = false;
  syscall(SYS_execve, launch->arguments[0], launch->arguments, launch->environment);
  launch->failed = true;
  return 1;
}

__attribute__((no_sanitize("address"))) static int go_between(void *data) {
  struct launch *launch = data;
  clone(become, launch->stacks[1] + sizeof launch->stacks[1], CLONE_VM | CLONE_VFORK | SIGCHLD, launch);
  return 0;
}

static bool adopts_orphans(void) {
  int reaper = 0;
  return getpid() == 1 || (prctl(PR_GET_CHILD_SUBREAPER, &reaper) == 0 && reaper);
}

static void run(struct launch *launch) {
  sigset_t all, mask;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mask);
  pid_t child = clone(go_between, launch->stacks[0] + sizeof launch->stacks[0], CLONE_VM | CLONE_VFORK, launch);
  if (child > 0) syscall(SYS_wait4, child, NULL, __WCLONE, NULL);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

bool goipm_spawn_part(const char *name, int input) {
  /* The program's own dynamic linker runs it, so it fits whatever C library that has. */
  struct dl_phdr_info linker;
  if (!environ || adopts_orphans() || !goipm_object_at((void *)getauxval(AT_BASE), &linker)) return false;
  char **variables = environ;
  size_t count = 0, kept = 0;
  while (variables[count]) count++;
  struct launch *launch = calloc(1, sizeof *launch + (count + 1) * sizeof *variables);
  if (!launch) return false;
  for (size_t i = 0; i < count && variables[i]; i++) { /* no tool is to profile it */
    if (strncmp(variables[i], "LD_", 3) != 0 || strncmp(variables[i], "LD_LIBRARY_PATH=", 16) == 0)
      launch->environment[kept++] = variables[i];
  }
  launch->arguments[0] = linker.dlpi_name;
  launch->arguments[1] = launch->path;
  launch->input = input;
  launch->failed = true;
  if (snprintf(launch->path, PATH_MAX, "%s/goipm/%s", goipm_own_folder(), name) < PATH_MAX &&
      access(launch->path, R_OK) == 0)
    run(launch);
  bool started = !launch->failed;
  free(launch);
  return started;
}
