/* File I/O by the application, by MPI and by a thread that was made inside MPI, and a little work for each module.
   For 2 ranks. */
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char block[4096];
static int fd, go[2];
static pthread_t helper;

static void put(int to, int bytes) {
  if (write(to, block, bytes) != bytes) exit(1);
}

static void *write_later(void *bytes) {
  char token;
  if (read(go[0], &token, 1) == 1) put(fd, (int)(size_t)bytes);
  return NULL;
}

/* MPI calls this from within MPI_Comm_free. */
static int start_helper(MPI_Comm comm, int key, void *value, void *state) {
  (void)comm, (void)key, (void)value, (void)state;
  put(fd, 11);
  return pthread_create(&helper, NULL, write_later, (void *)13);
}

int main(int argc, char **argv) {
  int provided, rank, key;
  char name[32];
  MPI_Comm comm;
  MPI_File shared;
  pthread_t own;

  fd = open("common", O_CREAT | O_WRONLY | O_APPEND, 0600);
  put(fd, 17);
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (pipe(go) != 0) return 1;

  MPI_Comm_dup(MPI_COMM_SELF, &comm);
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, start_helper, &key, NULL);
  MPI_Comm_set_attr(comm, key, NULL);
  MPI_Comm_free(&comm);
  pthread_create(&own, NULL, write_later, (void *)100);
  put(go[1], 2);
  pthread_join(helper, NULL);
  pthread_join(own, NULL);

  MPI_Pcontrol(1, "checkpoint");
  snprintf(name, sizeof name, "data.%d", rank);
  int private = open(name, O_CREAT | O_WRONLY, 0600);
  for (int i = 0; i < 10; i++) put(private, 1000);
  close(private);
  MPI_Pcontrol(-1, "checkpoint");

  MPI_File_open(MPI_COMM_WORLD, "data.all", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &shared);
  MPI_File_write_at_all(shared, rank * 4096, block, 4096, MPI_BYTE, MPI_STATUS_IGNORE);
  MPI_File_close(&shared);

#pragma omp parallel num_threads(2)
  usleep(1000);

  MPI_Finalize();
  put(fd, 19);
}
