/* What the devices did, on its way into the queue. */
#include "gpu.h"

enum { AT_ONCE = 32 };

void goipm_gpu_intervals(const struct goipm_gpu_interval *intervals, size_t count,
                         const struct goipm_gpu_clock *clock) {
  struct goipm_gpu_queue *queue = gpu_queue();
  if (!queue) return;
  struct goipm_gpu_record records[AT_ONCE];
  uint64_t now = goipm_ticks(), unknown = 0;
  for (const struct goipm_gpu_interval *next = intervals, *end = next + count; next < end;) {
    size_t used = 0;
    uint64_t clocked = 0; /* a bit for each device. Another thread's clock may come between two appends */
    for (; next < end && used + 2 <= AT_ONCE; next++) {
      if ((unsigned)next->device >= GOIPM_GPU_DEVICES || (unsigned)next->work > GOIPM_GPU_SET) {
        unknown++;
        continue;
      }
      if (clock && !(clocked >> next->device & 1)) {
        clocked |= UINT64_C(1) << next->device;
        records[used++] = (struct goipm_gpu_record){clock->before, clock->after, clock->nanos, .kind = GOIPM_GPU_CLOCK,
                                                    .device = next->device};
      }
      records[used++] = (struct goipm_gpu_record){.start = next->start,
                                                  .end = next->end,
                                                  .bytes = next->bytes,
                                                  .place = next->stream,
                                                  .name = next->name,
                                                  .kind = next->work,
                                                  .device = next->device};
    }
    goipm_gpu_append(queue, records, used, now);
  }
  goipm_gpu_dropped(unknown);
}
