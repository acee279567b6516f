/* The threads that MPI and the profiler make for themselves. */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "goipm_base.h"

/* A helper is counted only while it surely exists, so that a thread of the application is never taken for one. */
static struct {
  unsigned long started, ended;
  pid_t process; /* that of the first; a forked child has none of them */
  bool main_has_left, watched;
} helpers;

#define LOAD(field) __atomic_load_n(&helpers.field, __ATOMIC_SEQ_CST)

bool goipm_is_only_thread(void) {
  enum { OWN_LINKS = 2 }; /* the folder has one more for each thread */
  unsigned long started = LOAD(started);
  struct stat folder;
  return !goipm_local.helper && LOAD(process) == getpid() &&
         syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &folder, 0) == 0 &&
         folder.st_nlink == OWN_LINKS + 1 + started - LOAD(ended);
}

/* The main thread stays among the process's threads when it has ended. */
static bool only_helpers_are_left(void) {
  enum { STATE_TO_THREADS = 17 }; /* fields of /proc/self/stat */
  unsigned long started = LOAD(started);
  char text[1024];
  int fd = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
  if (fd < 0) return false;
  ssize_t length = read(fd, text, sizeof text - 1);
  close(fd);
  text[length > 0 ? length : 0] = '\0';
  const char *field = strrchr(text, ')');
  if (!field || strncmp(field, ") Z", 3) != 0) return false;
  for (int i = 0; field && i <= STATE_TO_THREADS; i++) field = strchr(field + 1, ' ');
  return field && strtoul(field, NULL, 10) == 1 + started - LOAD(ended);
}

/* A process whose main thread has called pthread_exit ends with its last thread. Go's threads never end. */
static void *exit_after_application(void *unused) {
  while (!only_helpers_are_left()) usleep(20000);
  goipm_local.helper = false;
  exit(0);
  return unused;
}

static void watch_if_needed(void) {
  if (!LOAD(main_has_left) || LOAD(process) != getpid() || LOAD(started) == LOAD(ended)) return;
  if (__atomic_exchange_n(&helpers.watched, true, __ATOMIC_SEQ_CST)) return;
  pthread_t watcher;
  sigset_t all, mask;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mask);
  goipm_start_helper(goipm_unseen_creator(), &watcher, NULL, exit_after_application, NULL);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void goipm_main_thread_leaves(void) {
  __atomic_store_n(&helpers.main_has_left, true, __ATOMIC_SEQ_CST);
  watch_if_needed();
}

/* Threads that are on their way. Not from malloc: a thread's first free takes 64 MB of address space for an arena. */
static struct routine {
  void *(*function)(void *);
  void *argument;
} starting[256];

static pthread_key_t ending;
static bool has_key;

static void count_end(void *unused) {
  (void)unused;
  __atomic_fetch_add(&helpers.ended, 1, __ATOMIC_SEQ_CST);
}

static void make_key(void) { has_key = pthread_key_create(&ending, count_end) == 0; }

static void *run_as_helper(void *place) {
  struct routine routine = *(struct routine *)place;
  __atomic_store_n(&((struct routine *)place)->function, NULL, __ATOMIC_RELEASE);
  goipm_local.helper = true;
  __atomic_compare_exchange_n(&helpers.process, &(pid_t){0}, getpid(), false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  if (has_key && pthread_setspecific(ending, &helpers) == 0) __atomic_fetch_add(&helpers.started, 1, __ATOMIC_SEQ_CST);
  watch_if_needed();
  return routine.function(routine.argument);
}

int goipm_start_helper(goipm_thread_creator *create, pthread_t *thread, const pthread_attr_t *attributes,
                       void *(*function)(void *), void *argument) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, make_key);
  for (struct routine *place = starting; place < starting + sizeof starting / sizeof *starting; place++) {
    void *(*vacant)(void *) = NULL;
    if (!__atomic_compare_exchange_n(&place->function, &vacant, function, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
      continue;
    place->argument = argument;
    int error = create(thread, attributes, run_as_helper, place);
    if (error) __atomic_store_n(&place->function, NULL, __ATOMIC_RELEASE);
    return error;
  }
  return create(thread, attributes, function, argument);
}

goipm_thread_creator *goipm_unseen_creator(void) {
#ifdef __SANITIZE_ADDRESS__ /* the sanitizer must know every thread that runs its code */
  void *library = RTLD_NEXT;
#else
  void *library = dlopen("libpthread.so.0", RTLD_LAZY | RTLD_NOLOAD) ?: dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
#endif
  void *own = library ? dlsym(library, "pthread_create") : NULL;
  dlerror();
  return own ? (goipm_thread_creator *)own : pthread_create;
}
