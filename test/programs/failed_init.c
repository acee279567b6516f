/* As a library, a tool under which MPI_Init fails. As a program, one that then goes on alone. */
#include <mpi.h>
#include <unistd.h>

#ifdef LIBRARY
int MPI_Init(int *argc, char ***argv) { return MPI_ERR_OTHER; }
#else
int main(int argc, char **argv) {
  if (MPI_Init(&argc, &argv) == MPI_SUCCESS) return 1;
  usleep(150000);
}
#endif
