/* What all threads share: the lock, and the way to the queue. */
#include "gpu.h"

struct goipm_gpu_queue *goipm_gpu_queue;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Its holder may be a thread that the fork left behind. */
static void in_child(void) { lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER; }

static void expect_forks(void) { pthread_atfork(NULL, NULL, in_child); }

struct gpu_turn goipm_gpu_lock(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  struct gpu_turn turn = {goipm_local.inside, errno};
  goipm_local.inside = UINTPTR_MAX;
  pthread_once(&once, expect_forks);
  pthread_mutex_lock(&lock);
  return turn;
}

void goipm_gpu_unlock(struct gpu_turn turn) {
  pthread_mutex_unlock(&lock);
  goipm_local.inside = turn.inside;
  errno = turn.error;
}
