/* Without MPI: writes 100 bytes and sleeps for 0.1 s, and only then has two threads write 10 bytes each. */
#include <stdio.h>
#include <unistd.h>

int main(void) {
  static char block[100];
  FILE *data = fopen("data", "w");
  fwrite(block, 1, 100, data);
  usleep(100000);
#pragma omp parallel num_threads(2)
  fwrite(block, 1, 10, data);
  return fclose(data);
}
