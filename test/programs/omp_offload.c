/* Target and teams constructs that run on the host. Usage: omp_offload CASE. Each case ends with the region "last". */
#include <string.h>

#include "omp_work.h"

#pragma omp declare target
static void nap(int units) { usleep(units * UNIT_MICROSECONDS); }
#pragma omp end declare target

static void nowait(int units) {
#pragma omp target nowait
  nap(units);
#pragma omp taskwait
}

static void teams(int count) {
#pragma omp teams num_teams(count) thread_limit(2)
#pragma omp parallel num_threads(2) /* in teams */
  nap(2);
}

static void plain_teams(void) {
#pragma omp teams num_teams(2)
  nap(4);
}

/* Whichever thread runs the target task, it does so while it waits. */
static void in_region(void) {
  int x = 0;
#pragma omp parallel num_threads(2) /* around target */
#pragma omp master
  {
#pragma omp target nowait depend(out : x)
    nap(4);
#pragma omp taskwait
  }
  (void)x;
}

/* The other thread takes each task in the last barrier, and this one then waits for it. */
static void dependences(void) {
  int x = 0;
  begin("dependences", 2);
#pragma omp parallel num_threads(2) /* dependences */
#pragma omp master
  for (int construct = 0; construct < 3; construct++) {
    spends(TASKWAIT);
#pragma omp task depend(out : x)
    work(2);
    work(1);
    if (construct == 0) {
#pragma omp target depend(in : x)
      nap(0);
    } else if (construct == 1) {
#pragma omp target update to(x) depend(in : x)
    } else {
#pragma omp target enter data map(to : x) depend(in : x)
    }
    spends(IMPLICIT);
  }
  end();
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  if (strcmp(argv[1], "brief_nowait") == 0) nowait(0);
  if (strcmp(argv[1], "long_nowait") == 0) nowait(4);
  if (strcmp(argv[1], "in_region") == 0) in_region();
  if (strcmp(argv[1], "dependences") == 0) dependences();
  if (strcmp(argv[1], "one_team") == 0) teams(1);
  if (strcmp(argv[1], "two_teams") == 0) teams(2);
  if (strcmp(argv[1], "plain_teams") == 0) plain_teams();
#pragma omp parallel num_threads(2) /* last */
  nap(1);
}
