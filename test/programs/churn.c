/* Threads that load and unload a library each, which the arguments name. It leaves its state behind. */
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static void *churn(void *path) {
  for (int i = 0; i < 40; i++) {
    void *library = dlopen(path, RTLD_NOW);
    if (!library) abort();
    dlclose(library);
  }
  return NULL;
}

int main(int argc, char **argv) {
  int level;
  pthread_t threads[argc];
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  for (int i = 1; i < argc; i++) pthread_create(&threads[i], NULL, churn, argv[i]);
  for (int i = 1; i < argc; i++) pthread_join(threads[i], NULL);
  MPI_Barrier(MPI_COMM_WORLD);
  _exit(0);
}
