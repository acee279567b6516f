/* A plug-in whose code is the same with and without -DSECOND. Only its lines differ. */
#include <mpi.h>
#include <time.h>

static volatile long sum;

#ifdef SECOND
#define PLACE 200 "two.c"
#else
#define PLACE 100 "one.c"
#endif
#line PLACE
void work(int milliseconds) {
  MPI_Barrier(MPI_COMM_WORLD);
#pragma omp parallel num_threads(2)
  sum++;
  for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
    for (int i = 0; i < 100000; i++) sum++;
}
