/* One parallel region for each construct, with times known from its own account.
   Usage: omp_constructs [CASE]; without a case, all run. A test finds a region by its comment. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "omp_work.h"

#define CASE static __attribute__((noinline)) void

static int me(void) { return omp_get_thread_num(); }

static void expect(int got, int want) {
  if (got == want) return;
  fprintf(stderr, "got %d, want %d\n", got, want);
  exit(1);
}

CASE barriers(void) {
  begin("barriers", 2);
#pragma omp parallel num_threads(2) /* barriers */
  {
    work(me() ? 1 : 3);
    spends(EXPLICIT);
#pragma omp barrier
    spends(IMPLICIT);
    work(me() ? 2 : 1);
  }
  end();
}

CASE critical(void) {
  begin("critical", 2);
#pragma omp parallel num_threads(2) /* critical */
  {
    work(me());
    spends(CRITICAL);
#pragma omp critical(named)
    work(me() ? 1 : 3);
#pragma omp critical
    work(0);
    spends(IMPLICIT);
  }
  end();
}

CASE locks(void) {
  omp_lock_t lock;
  omp_nest_lock_t nest;
  omp_init_lock(&lock);
  omp_init_nest_lock(&nest);
  begin("locks", 2);
#pragma omp parallel num_threads(2) /* locks */
  {
    if (me() == 0) {
      omp_set_lock(&lock);
      omp_set_nest_lock(&nest);
      omp_set_nest_lock(&nest);
    }
    spends(EXPLICIT);
#pragma omp barrier
    if (me() == 1) expect(omp_test_lock(&lock), 0);
#pragma omp barrier
    spends(IMPLICIT);
    if (me() == 0) {
      work(2);
      omp_unset_lock(&lock);
      omp_unset_nest_lock(&nest);
      work(1);
      omp_unset_nest_lock(&nest);
    } else {
      work(1);
      spends(LOCK);
      omp_set_lock(&lock);
      omp_set_nest_lock(&nest);
      spends(IMPLICIT);
      omp_unset_nest_lock(&nest);
      omp_unset_lock(&lock);
    }
  }
  end();
}

CASE ordered(void) {
  begin("ordered", 2);
#pragma omp parallel for ordered schedule(static, 1) num_threads(2) /* ordered */
  for (int i = 0; i < 2; i++) {
    spends(CRITICAL);
#pragma omp ordered
    work(2 - i);
    spends(IMPLICIT);
  }
  end();
}

static volatile int two = 2;
static pthread_barrier_t both;

/* The second iteration skips the block, and its thread still waits for its turn. They meet, so that each
   thread has one. */
static void skips_ordered(int i) {
  spends(USEFUL);
  pthread_barrier_wait(&both);
  spends(CRITICAL);
  if (i == 1) return;
  work(1);
#pragma omp ordered
  work(1);
}

CASE skipped_ordered(void) {
  pthread_barrier_init(&both, NULL, 2);
  omp_set_schedule(omp_sched_dynamic, 1);
  begin("skipped ordered", 2);
#pragma omp parallel num_threads(2) /* skipped ordered */
  {
#pragma omp for ordered schedule(static, 1) nowait
    for (int i = 0; i < two; i++) skips_ordered(i);
#pragma omp for ordered schedule(dynamic) nowait
    for (unsigned i = 0; i < (unsigned)two; i++) skips_ordered((int)i);
#pragma omp for ordered schedule(guided) nowait
    for (long i = 0; i < two; i++) skips_ordered((int)i);
#pragma omp for ordered schedule(runtime) nowait
    for (size_t i = 0; i < (size_t)two; i++) skips_ordered((int)i);
    spends(IMPLICIT);
  }
  end();
}

/* A nest of eight loops has more arguments than go in registers. */
CASE doacross(void) {
  int done = 0, rows[2] = {0}, one = two - 1;
  begin("doacross", 2);
#pragma omp parallel num_threads(2) /* doacross */
  {
    spends(CRITICAL);
#pragma omp for ordered(1) schedule(static, 1) nowait
    for (long i = 1; i <= two; i++) {
#pragma omp ordered depend(sink : i - 1)
      work(1);
      expect(++done, (int)i);
#pragma omp ordered depend(source)
    }
    spends(EXPLICIT);
#pragma omp barrier
    spends(CRITICAL);
#pragma omp for ordered(8) schedule(static, 1) nowait
    for (int i = 0; i < two; i++)
      for (int b = 0; b < one; b++)
        for (int c = 0; c < one; c++)
          for (int d = 0; d < one; d++)
            for (int e = 0; e < one; e++)
              for (int f = 0; f < one; f++)
                for (int g = 0; g < one; g++)
                  for (int h = 0; h < two; h++) {
#pragma omp ordered depend(sink : i - 1, b, c, d, e, f, g, h)
                    work(0.5);
                    expect(rows[h]++, i);
#pragma omp ordered depend(source)
                  }
    spends(IMPLICIT);
  }
  end();
}

CASE loops(void) {
  begin("dynamic", 2);
#pragma omp parallel for schedule(dynamic) num_threads(2) /* dynamic */
  for (int i = 0; i < 3; i++) work(1);
  end();
  begin("guided", 2);
#pragma omp parallel for schedule(monotonic : guided) num_threads(2) /* guided */
  for (int i = 0; i < 2; i++) work(1 + i);
  end();
  omp_set_schedule(omp_sched_static, 1);
  begin("runtime", 2);
#pragma omp parallel for schedule(runtime) num_threads(2) /* runtime */
  for (int i = 0; i < 3; i++) work(1);
  end();
  begin("inner loop", 2);
#pragma omp parallel num_threads(2) /* inner loop */
  {
#pragma omp for schedule(dynamic)
    for (int i = 0; i < 1; i++) work(2);
    work(1);
  }
  end();
}

CASE sections(void) {
  begin("sections", 2);
#pragma omp parallel sections num_threads(2) /* sections */
  {
#pragma omp section
    work(1);
#pragma omp section
    work(3);
  }
  end();
}

CASE reductions(void) {
  int sum = 0, most = 0;
  begin("reductions", 2);
#pragma omp parallel for reduction(+ : sum) reduction(max : most) num_threads(2) /* reductions */
  for (int i = 1; i <= 2; i++) {
    work(i);
    sum += i;
    most = i;
  }
  end();
  expect(10 * sum + most, 32);
}

CASE copyprivate(void) {
  begin("copyprivate", 2);
#pragma omp parallel num_threads(2) /* copyprivate */
  {
    int value = 0;
#pragma omp single copyprivate(value)
    {
      work(2);
      value = 7;
    }
    expect(value, 7);
  }
  end();
}

CASE tasks(void) {
  int sum = 0;
  begin("tasks in the last barrier", 2);
#pragma omp parallel num_threads(2) reduction(task, + : sum) /* tasks in the last barrier */
#pragma omp master
  for (int i = 1; i <= 3; i++) {
#pragma omp task in_reduction(+ : sum)
    {
      work(2);
      sum += i;
    }
  }
  end();
  expect(sum, 6);
}

/* The main thread works until the other has taken the task in a barrier, and then waits for it. */
CASE task_waits(void) {
  int x = 0;
  begin("task waits", 2);
#pragma omp parallel num_threads(2) /* task waits */
  {
    if (me() == 0) {
      spends(TASKWAIT);
#pragma omp task
      work(2);
      work(1);
#pragma omp taskwait
#pragma omp taskgroup
      {
#pragma omp task
        work(2);
        work(1);
      }
#pragma omp task depend(out : x) shared(x)
      {
        work(2);
        x = 1;
      }
      work(1);
#pragma omp task depend(in : x) if (0) shared(x)
      expect(x, 1);
    }
    spends(EXPLICIT);
#pragma omp barrier
    spends(IMPLICIT);
  }
  end();
}

CASE taskloop(void) {
  int sum = 0;
  begin("taskloop", 2);
#pragma omp parallel num_threads(2) /* taskloop */
#pragma omp master
  {
    spends(TASKWAIT);
#pragma omp taskloop num_tasks(4) reduction(+ : sum)
    for (int i = 1; i <= 4; i++) {
      work(1);
      sum += i;
    }
    spends(IMPLICIT);
  }
  end();
  expect(sum, 10);
}

CASE sizes(void) {
#pragma GCC unroll 3
  for (int size = 1; size <= 3; size++) {
    begin("sizes", size);
#pragma omp parallel num_threads(size) /* sizes */
    work(me() ? 1 : 2);
    end();
  }
}

/* The inner teams meet, so that four threads are at work at once. */
CASE nested(void) {
  pthread_barrier_t all;
  pthread_barrier_init(&all, NULL, 4);
  omp_set_max_active_levels(2);
  begin("outer", 2);
#pragma omp parallel num_threads(2) /* outer */
  {
    work(1);
    begin_inner("inner", 2);
#pragma omp parallel num_threads(2) /* inner */
    {
      spends(USEFUL);
      pthread_barrier_wait(&all);
      spends(IMPLICIT);
      work(me() ? 1 : 3);
    }
    end_inner();
  }
  end();
  omp_set_max_active_levels(1);
}

static void descend(int depth) {
  if (depth == 0) return work(1);
#pragma omp parallel num_threads(2) /* recursive */
  descend(depth - 1);
}

CASE recursion(void) {
  begin("recursive", 2);
  descend(40);
  end();
}

int main(int argc, char **argv) {
#define RUN(name) \
  if (argc < 2 || strcmp(argv[1], #name) == 0) name()
  RUN(barriers);
  RUN(critical);
  RUN(locks);
  RUN(ordered);
  RUN(skipped_ordered);
  RUN(doacross);
  RUN(loops);
  RUN(sections);
  RUN(reductions);
  RUN(copyprivate);
  RUN(tasks);
  RUN(task_waits);
  RUN(taskloop);
  RUN(sizes);
  RUN(nested);
  RUN(recursion);
}
