/* Marks the threads that MPI and the profiler make for themselves. Their I/O is not the application's, and they must
   not keep its process alive. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "io.h"

/* The OpenMP module keeps a census of the application's threads. */
__attribute__((weak)) void goipm_openmp_thread_created(const void *routine);

/* A helper is counted only while it surely exists, so that a thread of the application is never taken for one. */
static struct {
  unsigned long started, ended;
  pid_t process; /* that of the first; a forked child has none of them */
  bool main_has_left, watched;
} helpers;

#define LOAD(field) __atomic_load_n(&helpers.field, __ATOMIC_SEQ_CST)

/* The main thread stays among the process's threads when it has ended. */
static bool only_helpers_are_left(void) {
  unsigned long started = LOAD(started), threads;
  char text[1024], state;
  int fd = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
  if (fd < 0) return false;
  ssize_t length = read(fd, text, sizeof text - 1);
  close(fd);
  text[length > 0 ? length : 0] = '\0';
  const char *fields = strrchr(text, ')');
  const char *format = ") %c %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %lu";
  return fields && sscanf(fields, format, &state, &threads) == 2 && state == 'Z' &&
         threads == 1 + started - LOAD(ended);
}

/* A process whose main thread has called pthread_exit ends with its last thread. Go's threads never end. */
static void *exit_after_application(void *unused) {
  while (!only_helpers_are_left()) usleep(20000);
  goipm_io_local.helper = false;
  exit(0);
  return unused;
}

static void watch_if_needed(void) {
  if (!LOAD(main_has_left) || LOAD(process) != getpid() || LOAD(started) == LOAD(ended)) return;
  if (__atomic_exchange_n(&helpers.watched, true, __ATOMIC_SEQ_CST)) return;
  pthread_t watcher;
  sigset_t all, mask;
  uintptr_t inside = goipm_local.inside;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mask);
  goipm_local.inside = UINTPTR_MAX;
  pthread_create(&watcher, NULL, exit_after_application, NULL);
  goipm_local.inside = inside;
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

struct routine {
  void *(*function)(void *);
  void *argument;
};

static void count_end(void *unused) {
  (void)unused;
  __atomic_fetch_add(&helpers.ended, 1, __ATOMIC_SEQ_CST);
}

static void *run_as_helper(void *allocated) {
  struct routine routine = *(struct routine *)allocated;
  void *result;
  goipm_io_local.helper = true;
  free(allocated);
  __atomic_compare_exchange_n(&helpers.process, &(pid_t){0}, getpid(), false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  __atomic_fetch_add(&helpers.started, 1, __ATOMIC_SEQ_CST);
  pthread_cleanup_push(count_end, NULL);
  watch_if_needed();
  result = routine.function(routine.argument);
  pthread_cleanup_pop(true);
  return result;
}

FORWARDER(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
          void *argument) {
  if (!goipm_local.inside && !goipm_io_local.helper) {
    int error = REAL(pthread_create)(thread, attributes, function, argument);
    if (!error && goipm_openmp_thread_created) goipm_openmp_thread_created((const void *)function);
    return error;
  }
  struct routine *routine = malloc(sizeof *routine);
  if (!routine) return REAL(pthread_create)(thread, attributes, function, argument);
  *routine = (struct routine){function, argument};
  int error = REAL(pthread_create)(thread, attributes, run_as_helper, routine);
  if (error) free(routine);
  return error;
}

FORWARDER(void, pthread_exit, void *result) {
  if (syscall(SYS_gettid) == getpid()) {
    __atomic_store_n(&helpers.main_has_left, true, __ATOMIC_SEQ_CST);
    watch_if_needed();
  }
  REAL(pthread_exit)(result);
}
