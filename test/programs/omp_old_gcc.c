/* The calls that GCC made before 4.9, which old binaries still make. */
#include <omp.h>
#include <stdbool.h>
#include <unistd.h>

void GOMP_parallel_start(void (*)(void *), void *, unsigned);
void GOMP_parallel_loop_dynamic_start(void (*)(void *), void *, unsigned, long, long, long, long);
bool GOMP_loop_dynamic_next(long *, long *);
void GOMP_loop_end_nowait(void);
void GOMP_parallel_end(void);

static void share(void *unit) { /* plain */
  usleep(*(int *)unit * (1 + 2 * omp_get_thread_num()));
}

static void loop(void *sum) { /* loop */
  for (long first, last; GOMP_loop_dynamic_next(&first, &last);) {
    usleep(50000);
    __atomic_fetch_add((long *)sum, first, __ATOMIC_RELAXED);
  }
  GOMP_loop_end_nowait();
}

int main(void) {
  int unit = 50000;
  GOMP_parallel_start(share, &unit, 2);
  share(&unit);
  GOMP_parallel_end();
  long sum = 0;
  GOMP_parallel_loop_dynamic_start(loop, &sum, 2, 10, 40, 10, 1);
  loop(&sum);
  GOMP_parallel_end();
  return sum != 60;
}
