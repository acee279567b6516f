/* The interposers of threads' start and end. The I/O of a thread that MPI has made is not the application's. */
#include <sys/syscall.h>
#include <unistd.h>

#include "../openmp/threads.h"
#include "io.h"

FORWARDER(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
          void *argument) {
  if (goipm_local.inside || goipm_local.helper)
    return goipm_start_helper(REAL(pthread_create), thread, attributes, function, argument);
  int error = REAL(pthread_create)(thread, attributes, function, argument);
  if (!error) goipm_omp_thread_created();
  return error;
}

FORWARDER(void, pthread_exit, void *result) {
  if (syscall(SYS_gettid) == getpid()) goipm_main_thread_leaves();
  REAL(pthread_exit)(result);
}
