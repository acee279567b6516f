/* Another PMPI tool, which counts broadcasts and communicates on its own account. */
#include <mpi.h>
#include <stdio.h>

static long broadcasts;

int MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  broadcasts++;
  return PMPI_Bcast(buffer, count, type, root, comm);
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
  int result = PMPI_Init_thread(argc, argv, required, provided);
  PMPI_Barrier(MPI_COMM_WORLD);
  return result;
}

int MPI_Finalize(void) {
  PMPI_Allreduce(MPI_IN_PLACE, &broadcasts, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  printf("host: the tool saw %ld broadcasts\n", broadcasts);
  return PMPI_Finalize();
}
