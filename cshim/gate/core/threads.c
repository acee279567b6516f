/* Go's threads. They are started before Go boots and wait until it asks for them, so that it cannot be refused one
   later, when the application may have taken all that its limits allow. */
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../boot.h"
#include "goipm_stack.h"

static struct spare {
  unsigned called;
  void *(*function)(void *); /* NULL dismisses it */
  void *argument;
  pthread_t self;
  char *stack_top;
} spares[GOIPM_GO_THREADS];

static goipm_thread_creator *start_thread;
static size_t stack_size;

static void sleep_while(unsigned *word, unsigned value) { syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, NULL); }

static void advance(unsigned *word) {
  __atomic_fetch_add(word, 1, __ATOMIC_RELEASE);
  syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

static void *await_call(void *place) {
  struct spare *spare = place;
  spare->stack_top = __builtin_frame_address(0);
  __atomic_store_n(&spare->self, pthread_self(), __ATOMIC_RELAXED);
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, NULL); /* this lets libc's own through: setuid waits for every thread */
  while (!__atomic_load_n(&spare->called, __ATOMIC_ACQUIRE)) sleep_while(&spare->called, 0);
  return spare->function ? spare->function(spare->argument) : NULL;
}

int __real_pthread_attr_init(pthread_attr_t *attributes);

/* Otherwise each of Go's threads reserves ulimit -s, which jobs set to gigabytes. */
int __wrap_pthread_attr_init(pthread_attr_t *attributes) {
  int error = __real_pthread_attr_init(attributes);
  if (!error) pthread_attr_setstacksize(attributes, stack_size);
  return error;
}

int __real_pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes);

/* Go asks where the stack lies of its first thread and of each that calls it, and libc's answer calls malloc. */
int __wrap_pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes) {
  enum { SURELY_THERE = GOIPM_GO_STACK * 3 / 4 };
  for (struct spare *spare = spares; spare < spares + GOIPM_GO_THREADS; spare++)
    if (pthread_equal(thread, __atomic_load_n(&spare->self, __ATOMIC_RELAXED)))
      return __real_pthread_attr_init(attributes)
                 ?: pthread_attr_setstack(attributes, spare->stack_top - SURELY_THERE, SURELY_THERE);
  void *low;
  size_t size;
  if (pthread_equal(thread, pthread_self()) && goipm_find_stack(&low, &size))
    return __real_pthread_attr_init(attributes) ?: pthread_attr_setstack(attributes, low, size);
  return __real_pthread_getattr_np(thread, attributes);
}

bool goipm_core_take_threads(goipm_thread_creator *start, size_t stack) {
  pthread_attr_t attributes;
  pthread_t thread;
  int made = 0;
  start_thread = start;
  stack_size = stack;
  if (__wrap_pthread_attr_init(&attributes) != 0) return false;
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  while (made < GOIPM_GO_THREADS && start(&thread, &attributes, await_call, &spares[made]) == 0) made++;
  pthread_attr_destroy(&attributes);
  if (made == GOIPM_GO_THREADS) return true;
  while (made > 0) advance(&spares[--made].called);
  return false;
}

/* Go detaches its threads by their attributes, and has no use for their IDs. */
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                          void *argument) {
  static unsigned asked;
  unsigned number = __atomic_fetch_add(&asked, 1, __ATOMIC_RELAXED);
  if (number >= GOIPM_GO_THREADS) return start_thread(thread, attributes, function, argument);
  spares[number].function = function;
  spares[number].argument = argument;
  advance(&spares[number].called);
  return 0;
}

/* cgo waits on one condition, for Go's start. A reference without a version gets glibc's oldest, which calls malloc. */
int __wrap_pthread_cond_wait(unsigned *condition, pthread_mutex_t *lock) {
  unsigned seen = __atomic_load_n(condition, __ATOMIC_ACQUIRE);
  pthread_mutex_unlock(lock);
  sleep_while(condition, seen);
  return pthread_mutex_lock(lock);
}

int __wrap_pthread_cond_broadcast(unsigned *condition) {
  advance(condition);
  return 0;
}
