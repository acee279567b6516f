/* Prints the nanoseconds that an empty parallel region takes: the best of many short trials. */
#include <omp.h>
#include <stdio.h>

int main(void) {
  enum { TRIALS = 200, REGIONS = 500 };
  double best = 1e9, first = omp_get_wtime();
  for (int trial = 0; trial < TRIALS && (trial < 2 || omp_get_wtime() - first < 2); trial++) {
    double start = omp_get_wtime();
    for (int i = 0; i < REGIONS; i++) {
#pragma omp parallel
      __asm__ volatile("");
    }
    double each = (omp_get_wtime() - start) / REGIONS;
    if (each < best) best = each;
  }
  printf("%.1f\n", best * 1e9);
}
