/* Two threads in many short parallel regions with equal work, or in a few long ones with unequal work.
   Usage: short_regions short|uneven. It notes how long the average region took. */
#define _GNU_SOURCE
#include <omp.h>

#include "own.h"

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  int uneven = strcmp(argv[1], "uneven") == 0, regions = 0;
  double start = own_now();
  for (; own_now() - start < 0.4; regions++) {
#pragma omp parallel num_threads(2)
    if (uneven) usleep(100000 * omp_get_thread_num());
  }
  own_add((own_now() - start) / regions, "region");
  return 0;
}
