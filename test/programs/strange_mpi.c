/* With -DLIBRARY, an MPI that goipm has never heard of; with -DSERIAL too, one without a profiling interface.
   Otherwise a program that uses it. */
#include <stdio.h>

struct status {
  double odd;
};
int MPI_Init(int *argc, char ***argv), MPI_Finalize(void);
int MPI_Sendrecv(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k,
                 struct status *status);
void mpi_barrier_(int *comm, int *error);

#ifdef LIBRARY
int MPI_Init(int *argc, char ***argv) { return *argc; }
int MPI_Finalize(void) { return 7; }
int MPI_Sendrecv(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k,
                 struct status *status) {
  status->odd = a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j + 11 * k;
  return 3;
}
void mpi_barrier_(int *comm, int *error) { *error = *comm; }
#ifndef SERIAL
int PMPI_Get_version(int *version, int *subversion) { return *version = *subversion = 0; }
int PMPI_Init(int *argc, char ***argv) { return *argc; }
#endif
#else
int main(int argc, char **argv) {
  struct status status;
  int started = MPI_Init(&argc, &argv), exchanged = MPI_Sendrecv(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, &status), error;
  mpi_barrier_(&exchanged, &error);
  printf("host: %d %d %g %d\n", started, exchanged, status.odd, error);
  return MPI_Finalize();
}
#endif
