/* The ring of records. All threads add to it, and whichever finds it half full hands it to the core. */
#include "goipm_core.h"
#include "gpu.h"

enum { NEW_SITES = 1 }; /* the core's answer */

static uint64_t waiting(const struct goipm_gpu_queue *queue) {
  return __atomic_load_n(&queue->head, __ATOMIC_RELAXED) - __atomic_load_n(&queue->tail, __ATOMIC_ACQUIRE);
}

static bool put(struct goipm_gpu_queue *queue, const struct goipm_gpu_record *records, size_t count) {
  struct gpu_turn turn = goipm_gpu_lock();
  bool fits = waiting(queue) + count <= GOIPM_GPU_RECORDS;
  if (fits) {
    for (size_t i = 0; i < count; i++) queue->records[(queue->head + i) % GOIPM_GPU_RECORDS] = records[i];
    __atomic_store_n(&queue->head, queue->head + count, __ATOMIC_RELEASE);
  }
  goipm_gpu_unlock(turn);
  return fits;
}

bool goipm_gpu_drain(struct goipm_gpu_queue *queue) {
  struct goipm_thread *thread = goipm_attach(); /* Go has a processor for each slot */
  if (!thread) return false;
  struct goipm_instant now = goipm_now();
  put(queue, &(struct goipm_gpu_record){.kind = GOIPM_GPU_NOW, .end = now.ticks, .bytes = now.nanos}, 1);
  int64_t answer = goipm_gate((struct goipm_message){.op = GOIPM_OP_MODULE, .thread = thread, .text = "gpu"});
  if (answer == NEW_SITES) goipm_gate((struct goipm_message){.op = GOIPM_OP_OBJECTS});
  if (answer < 0) __atomic_store_n(&goipm_gpu_queue, NULL, __ATOMIC_RELEASE); /* the module has failed */
  return answer >= 0;
}

void goipm_gpu_append(struct goipm_gpu_queue *queue, const struct goipm_gpu_record *records, size_t count,
                      uint64_t now) {
  while (!put(queue, records, count))
    if (!goipm_gpu_drain(queue)) return goipm_gpu_dropped(count);
  if (waiting(queue) >= GOIPM_GPU_RECORDS / 2 || now >= __atomic_load_n(&queue->due, __ATOMIC_RELAXED))
    goipm_gpu_drain(queue);
}
