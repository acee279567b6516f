#include "goipm.h"

void goipm_probe(struct goipm_thread *thread, bool after) {
  (void)after;
  thread->due = UINT64_MAX;
}
