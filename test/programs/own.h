/* A program's own readings, against which a test judges the profiler's: on a busy machine nothing takes the time that
   it was meant to. They are sums by name, which go to the file own.PID at exit. Files are used through system calls,
   so that the profiler sees none of this. */
#ifndef OWN_H
#define OWN_H

#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { OWN_READINGS = 512 };

static struct {
  char name[80];
  double sum;
} own_readings[OWN_READINGS];
static int own_count;
static pid_t own_process;
static pthread_mutex_t own_lock = PTHREAD_MUTEX_INITIALIZER;

__attribute__((format(printf, 2, 3))) static inline void own_add(double value, const char *format, ...) {
  char name[sizeof own_readings->name];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(name, sizeof name, format, arguments);
  va_end(arguments);
  pthread_mutex_lock(&own_lock);
  int place = 0;
  while (place < own_count && strcmp(own_readings[place].name, name) != 0) place++;
  if (place == OWN_READINGS) abort();
  if (place == own_count) strcpy(own_readings[own_count++].name, name);
  own_readings[place].sum += value;
  own_process = getpid();
  pthread_mutex_unlock(&own_lock);
}

__attribute__((destructor)) static void own_write(void) {
  char line[128];
  if (own_process != getpid()) return;
  snprintf(line, sizeof line, "own.%d", own_process);
  long file = syscall(SYS_openat, AT_FDCWD, line, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  for (int i = 0; i < own_count; i++)
    syscall(SYS_write, file, line, snprintf(line, sizeof line, "%.9f %s\n", own_readings[i].sum, own_readings[i].name));
  syscall(SYS_close, file);
}

static inline double own_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline double own_now(void) { return own_clock(CLOCK_MONOTONIC); }

static inline int own_thread(void) { return (int)syscall(SYS_gettid); }

/* For how long a thread has been ready to run and had no CPU. */
static inline double own_queued(int thread) {
  char text[96];
  double queued = 0;
  snprintf(text, sizeof text, "/proc/self/task/%d/schedstat", thread);
  long file = syscall(SYS_openat, AT_FDCWD, text, O_RDONLY);
  if (file < 0) return 0;
  long size = syscall(SYS_read, file, text, sizeof text - 1);
  syscall(SYS_close, file);
  text[size > 0 ? size : 0] = '\0';
  sscanf(text, "%*f %lf", &queued);
  return 1e-9 * queued;
}

/* The calling thread's CPU time as perf counts it, from the first call on. Unlike CLOCK_THREAD_CPUTIME_ID, it includes
   what a hypervisor took from the thread. */
static inline double own_task_clock(void) {
  static __thread long counter = -1;
  if (counter < 0) {
    struct perf_event_attr event;
    memset(&event, 0, sizeof event);
    event.size = sizeof event;
    event.type = PERF_TYPE_SOFTWARE;
    event.config = PERF_COUNT_SW_TASK_CLOCK;
    event.exclude_kernel = 1;
    counter = syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
  }
  uint64_t nanoseconds;
  if (syscall(SYS_read, counter, &nanoseconds, sizeof nanoseconds) != sizeof nanoseconds) abort();
  return 1e-9 * (double)nanoseconds;
}

#endif
