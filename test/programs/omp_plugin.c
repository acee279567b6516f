/* A library with OpenMP, as in a Python wheel. Its results are wrong if any call goes to another runtime than its own.
 */
#include <omp.h>

static int count;

__attribute__((noinline)) void orphaned(void) {
#pragma omp sections
  {
#pragma omp section
#pragma omp critical
    count += 10;
#pragma omp section
#pragma omp critical
    count += 20;
  }
}

void grouped(void) {
#pragma omp taskgroup
  orphaned();
}

/* 1 + 2 + 3 from the threads, 30 from the sections and 300 from the tasks. */
int compute(void) {
  count = 0;
#pragma omp parallel num_threads(3) /* plugin */
  {
    int mine = omp_get_thread_num() + 1;
#pragma omp critical
    count += mine;
    orphaned();
#pragma omp task
#pragma omp critical
    count += 100;
#pragma omp barrier
  }
  return count;
}

int at_load = 336;

#ifdef AT_LOAD
static __attribute__((constructor)) void load(void) { at_load = compute(); }
#endif
