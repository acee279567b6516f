/* Named regions without MPI. Compiles as C of any edition, and as C++. */
#include <errno.h>
#include <stdio.h>

#include "goipm_regions.h"

static FILE *data;

static void put(size_t bytes) {
  static char block[1000];
  fwrite(block, 1, bytes, data);
}

static void halo(void) {
#ifdef __cplusplus
  goipm_scoped_region region("halo");
  put(10);
#else
  goipm_region_enter("halo");
  put(10);
  goipm_region_exit("halo");
#endif
}

int main(void) {
  int step;
  data = fopen("data", "w");
  put(1000);
  errno = EDOM;
  for (step = 0; step < 3; step++) {
    goipm_region_enter("solve");
    if (step == 0 && errno != EDOM) return 1;
    put(100);
    halo();
    goipm_region_exit("solve");
  }
  goipm_region_enter(NULL);
  puts("done");
  return 0;
}
