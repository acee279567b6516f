/* Starts as an MPI built on Slurm's libpmi2 does, and prints whom the profiler finds. Odd ranks announce themselves. */
#include <slurm/pmi2.h>
#include <stdio.h>
#include <stdlib.h>

#include "../../cshim/include/goipm_store.h"

int main(void) {
  int spawned, size, rank, program, present = atoi(getenv("PMI_RANK")) % 2;
  if (present) goipm_store_open();
  if (PMI2_Init(&spawned, &size, &rank, &program) || PMI2_KVS_Fence()) return 1;
  if (present) {
    if (!goipm_store_close(size)) return 2;
    for (int other = 0; other < size; other++) putchar(goipm_store_has(other) ? 'x' : '-');
    putchar('\n');
  }
  return PMI2_KVS_Fence() || PMI2_Finalize();
}
