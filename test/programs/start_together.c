/* A PMPI tool that holds each rank of a Slurm step at the end of MPI_Init until all have got there. Under srun, Open
   MPI's own barrier there does not span hosts, and a rank that is still starting crashes if a message reaches it. The
   ranks meet through the folder in which they run. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *mark_of(int rank) {
  static char name[64];
  snprintf(name, sizeof name, "started.%s.%d", getenv("SLURM_JOB_ID"), rank);
  return name;
}

int MPI_Init(int *argc, char ***argv) {
  int result = PMPI_Init(argc, argv);
  if (mkdir(mark_of(atoi(getenv("SLURM_PROCID"))), 0700) != 0) abort();
  for (int rank = 0; rank < atoi(getenv("SLURM_NTASKS")); rank++)
    while (access(mark_of(rank), F_OK) != 0) usleep(1000);
  return result;
}
