/* The calls that GCC made before 4.9, which old binaries still make. */
#include <omp.h>
#include <stdbool.h>

#include "omp_work.h"

void GOMP_parallel_start(void (*)(void *), void *, unsigned);
void GOMP_parallel_loop_dynamic_start(void (*)(void *), void *, unsigned, long, long, long, long);
bool GOMP_loop_dynamic_next(long *, long *);
void GOMP_loop_end_nowait(void);
void GOMP_parallel_end(void);

static void share(void *more) { /* plain */
  work(1 + *(int *)more * omp_get_thread_num());
}

static void loop(void *sum) { /* loop */
  for (long first, last; GOMP_loop_dynamic_next(&first, &last);) {
    work(1);
    __atomic_fetch_add((long *)sum, first, __ATOMIC_RELAXED);
  }
  GOMP_loop_end_nowait();
}

int main(void) {
  int more = 2;
  begin("plain", 2);
  GOMP_parallel_start(share, &more, 2);
  share(&more);
  GOMP_parallel_end();
  end();
  long sum = 0;
  begin("loop", 2);
  GOMP_parallel_loop_dynamic_start(loop, &sum, 2, 10, 40, 10, 1);
  loop(&sum);
  GOMP_parallel_end();
  end();
  return sum != 60;
}
