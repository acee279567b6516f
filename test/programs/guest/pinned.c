/* Says on which CPUs the threads of a team may run. */
#define _GNU_SOURCE
#include <omp.h>
#include <sched.h>
#include <stdio.h>

int main(void) {
#pragma omp parallel num_threads(2)
  {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    printf("host: thread %d has %d CPUs and is on %d\n", omp_get_thread_num(), CPU_COUNT(&cpus), sched_getcpu());
  }
}
