/* The tick counter, and its calibration against CLOCK_MONOTONIC. */
#include <time.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "goipm.h"

bool goipm_counter_is_steady;
static struct goipm_instant loaded;

uint64_t goipm_monotonic(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Of a few tries, the one that no interrupt came between. */
static struct goipm_instant read_both(void) {
  struct goipm_instant best = {0};
  uint64_t narrowest = UINT64_MAX;
  for (int try = 0; try < 3 && narrowest > 500; try++) {
    uint64_t before = goipm_counter(), nanos = goipm_monotonic(), width = goipm_counter() - before;
    if (width < narrowest) narrowest = width, best = (struct goipm_instant){before + width / 2, (int64_t)nanos};
  }
  return best;
}

static struct goipm_instant on_chosen_clock(struct goipm_instant instant) {
  if (!goipm_counter_is_steady) instant.ticks = instant.nanos;
  return instant;
}

/* Another library's constructor may start MPI before ours has run. */
__attribute__((constructor(101))) static void note_load(void) {
  if (!loaded.nanos) loaded = read_both();
}

void goipm_choose_clock(void) {
  static bool chosen;
  if (chosen) return;
#if defined(__x86_64__)
  unsigned a, b, c, d;
  goipm_counter_is_steady = __get_cpuid(0x80000007, &a, &b, &c, &d) && d & 1 << 8; /* the invariant TSC */
#else
  goipm_counter_is_steady = true;
#endif
  chosen = true;
}

struct goipm_instant goipm_now(void) {
  return on_chosen_clock(read_both());
}

struct goipm_instant goipm_loaded(void) {
  note_load();
  return on_chosen_clock(loaded);
}
