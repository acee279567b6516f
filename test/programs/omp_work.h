/* Work is sleep, so that times hold on a small machine. A test makes the unit longer where the machine is busy. */
#include <stdlib.h>
#include <unistd.h>

static void work(double units) {
  const char *unit = getenv("WORK_MICROSECONDS");
  usleep(units * (unit ? atoi(unit) : 50000));
}
