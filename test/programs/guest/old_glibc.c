/* Says which glibc it runs with, and whether it finds a function that came with 2.34. */
#include <gnu/libc-version.h>
#include <mpi.h>
#include <stdio.h>

extern int close_range(unsigned first, unsigned last, int flags) __attribute__((weak));

int main(void) {
  MPI_Init(NULL, NULL);
  for (int i = 0; i < 5000; i++) MPI_Barrier(MPI_COMM_SELF);
  printf("glibc %s, close_range %d\n", gnu_get_libc_version(), close_range != NULL);
  MPI_Finalize();
}
