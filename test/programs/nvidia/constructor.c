/* A library whose constructor waits for a thread that makes a context, as one that registers kernels waits for the
   runtime's lock. The dynamic linker's lock is held meanwhile. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "driver.h"

static void *make_context(void *unused) {
  driver.start(1);
  return unused;
}

__attribute__((constructor)) void construct(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, make_context, NULL) != 0 ||
      pthread_timedjoin_np(thread, NULL, &(struct timespec){time(NULL) + 20}) != 0)
    abort();
}
