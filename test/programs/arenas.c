/* Prints how many arenas malloc has gained by four threads that call MPI but not malloc. */
#include <malloc.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 4 };
static pthread_barrier_t all_have_called;

static int arenas(void) {
  char *text;
  size_t size;
  FILE *file = open_memstream(&text, &size);
  malloc_info(0, file);
  fclose(file);
  int count = 0;
  for (const char *at = text; (at = strstr(at, "<heap nr")); at++) count++;
  free(text);
  return count;
}

static void *call(void *unused) {
  MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
  pthread_barrier_wait(&all_have_called);
  pthread_barrier_wait(&all_have_called);
  return unused;
}

int main(int argc, char **argv) {
  int level;
  pthread_t threads[THREADS];
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  pthread_barrier_init(&all_have_called, NULL, THREADS + 1);
  int before = arenas();
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, call, NULL);
  pthread_barrier_wait(&all_have_called);
  printf("new arenas: %d\n", arenas() - before);
  pthread_barrier_wait(&all_have_called);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  MPI_Finalize();
}
