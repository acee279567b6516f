/* With -DLIBRARY, functions that have only the names of MPI's. Otherwise their caller. */
#include <stdio.h>

#ifdef __AVX__
typedef double vector __attribute__((vector_size(32)));
#else
typedef double vector __attribute__((vector_size(16)));
#endif
struct large {
  long first, others[7];
};

double mpi_init(double a, double b, double c, double d, double e, double f, double g, double h);
vector mpi_send(vector a, vector b);
struct large MPI_Init(long a, long b, long c, long d, long e, long f, long g, long h, long i);

#ifdef LIBRARY
double mpi_init(double a, double b, double c, double d, double e, double f, double g, double h) {
  return a + b + c + d + e + f + g + h;
}
vector mpi_send(vector a, vector b) { return a + b; }
struct large MPI_Init(long a, long b, long c, long d, long e, long f, long g, long h, long i) {
  return (struct large){a + b + c + d + e + f + g + h + i, {0}};
}
#else
int main(void) {
  vector sum = mpi_send((vector){0} + 1.5, (vector){0} + 2);
  printf("host: %g %g", sum[0], sum[sizeof sum / sizeof(double) - 1]);
  printf(" %g %ld\n", mpi_init(1, 2, 4, 8, 16, 32, 64, 128.5), MPI_Init(1, 2, 3, 4, 5, 6, 7, 8, 9).first);
}
#endif
