/* Known calls on named, unnamed and very many communicators, on 2 ranks. Usage: communicators few|many|killed */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
  char out[100] = {0}, in[100];
  int rank;
  MPI_Comm halo, alone, inter, copy;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_dup(MPI_COMM_WORLD, &halo);
  MPI_Comm_set_name(halo, "halo <&>\"  ");
  MPI_Comm_split(MPI_COMM_WORLD, rank, 0, &alone);
  MPI_Intercomm_create(alone, 0, MPI_COMM_WORLD, 1 - rank, 5, &inter);

  for (int i = 0; i < 3000; i++) MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, alone);
  for (int i = 0; i < 10; i++) {
    MPI_Request requests[2];
    MPI_Irecv(in, 100, MPI_CHAR, 1 - rank, 0, halo, &requests[0]);
    MPI_Isend(out, 30, MPI_CHAR, 1 - rank, 0, halo, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  MPI_Sendrecv(out, 7, MPI_CHAR, 0, 0, in, 100, MPI_CHAR, 0, 0, inter, MPI_STATUS_IGNORE);

  for (int i = 0; i < 70 && strcmp(argv[1], "many") == 0; i++) {
    snprintf(in, sizeof in, "copy %d", i);
    MPI_Comm_dup(MPI_COMM_SELF, &copy);
    MPI_Comm_set_name(copy, in);
    MPI_Barrier(copy);
    MPI_Comm_free(&copy);
  }
  if (strcmp(argv[1], "killed") == 0) {
    /* Files, and no call of MPI, say that both have come this far. */
    fclose(fopen(rank ? "done1" : "done0", "w"));
    while (access(rank ? "done0" : "done1", F_OK) != 0) usleep(1000);
    raise(SIGKILL);
  }
  MPI_Finalize();
}
