/* Marks the threads that MPI and the profiler make for themselves. Their I/O is not the application's. */
#include "io.h"

#include <pthread.h>
#include <stdlib.h>

/* The OpenMP module keeps a census of the application's threads. */
__attribute__((weak)) void goipm_openmp_thread_created(const void *routine);

struct routine {
  void *(*function)(void *);
  void *argument;
};

static void *run_as_helper(void *allocated) {
  struct routine routine = *(struct routine *)allocated;
  goipm_io_local.helper = true;
  free(allocated);
  return routine.function(routine.argument);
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
