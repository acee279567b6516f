/* The host's calls of a GPU's runtime, and the main thread's file calls between them. */
#include <dlfcn.h>

#include "goipm_walk.h"
#include "gpu.h"

/* File calls with fewer ticks between them are one span. */
enum { NEAR = 1 << 14 };

static __thread __attribute__((tls_model("initial-exec"))) struct {
  uint32_t depth;
  uint16_t name, region;
  uint8_t kind;
  uint64_t start; /* 0 unless the thread is in a call that counts */
  uint64_t site;
  uint64_t excluded; /* its ticks in file calls so far, less the thread's in MPI before it */
} call;

static __typeof__(goipm_walk) *walk;

/* Every installation has this shim, whatever MPI the program uses, if any. */
void goipm_gpu_find_walker(void) {
  int saved = errno;
  void *shim = goipm_open_part("mpi-abi.so");
  if (shim) __atomic_store_n(&walk, (__typeof__(walk))dlsym(shim, "goipm_walk"), __ATOMIC_RELEASE);
  errno = saved;
}

static bool is_main(const struct goipm_thread *thread) {
  const struct goipm_header *header = goipm_header;
  return thread && header && thread->slot == header->main;
}

void goipm_gpu_file_call(uint64_t start, uint64_t end) {
  struct goipm_gpu_queue *queue = gpu_queue();
  if (call.start) call.excluded += end - start;
  if (!queue || !is_main(goipm_local.thread)) return;
  uint64_t used = __atomic_load_n(&queue->filled, __ATOMIC_RELAXED);
  struct goipm_gpu_record *last = used ? &queue->files[used - 1] : NULL;
  if (last && start < last->end) return; /* a signal handler's call was inside this one */
  if (last && (used == GOIPM_GPU_FILE_SPANS || start - last->end < NEAR)) {
    last->excluded += start - last->end;
    last->end = end;
  } else {
    queue->files[used] = (struct goipm_gpu_record){start, end, .kind = GOIPM_GPU_FILES};
    __atomic_store_n(&queue->filled, used + 1, __ATOMIC_RELEASE);
  }
}

void goipm_gpu_pass_files(struct goipm_gpu_queue *queue) {
  if (goipm_likely(!__atomic_load_n(&queue->filled, __ATOMIC_RELAXED)) || !is_main(goipm_local.thread)) return;
  goipm_gpu_append(queue, queue->files, queue->filled, 0);
  __atomic_store_n(&queue->filled, 0, __ATOMIC_RELEASE);
}

static struct goipm_gpu_record record_of(const struct goipm_thread *thread) {
  return (struct goipm_gpu_record){.start = call.start,
                                   .site = call.site,
                                   .place = thread->slot,
                                   .name = call.name,
                                   .region = call.region,
                                   .kind = GOIPM_GPU_CALLS + call.kind};
}

uint64_t goipm_gpu_begin(uint32_t name, enum goipm_gpu_call_kind kind) {
  struct goipm_gpu_queue *queue = gpu_queue();
  if (call.depth++ || !queue || goipm_local.inside || goipm_local.helper) return goipm_ticks();
  struct goipm_thread *thread = goipm_local.thread ?: goipm_attach();
  if (!thread) return goipm_ticks();
  if (goipm_unlikely(!__atomic_load_n(&queue->due, __ATOMIC_RELAXED))) goipm_gpu_drain(queue); /* wakes the core */
  __typeof__(walk) path_from = __atomic_load_n(&walk, __ATOMIC_ACQUIRE);
  call.site = (uintptr_t)__builtin_return_address(0);
  if (path_from) call.site = path_from(call.site, (uintptr_t)__builtin_dwarf_cfa(), CALLERS_BP);
  call.name = name;
  call.kind = kind;
  call.region = *goipm_local.region;
  call.excluded = -thread->mpi;
  call.start = goipm_ticks();
  if (thread->slot < GOIPM_GPU_THREADS) queue->current[thread->slot] = record_of(thread);
  return call.start;
}

uint64_t goipm_gpu_end(uint64_t bytes) {
  uint64_t now = goipm_ticks();
  if (!call.depth || --call.depth || !call.start) return now;
  struct goipm_gpu_queue *queue = gpu_queue();
  struct goipm_thread *thread = goipm_local.thread;
  if (queue && thread) {
    struct goipm_gpu_record record = record_of(thread);
    record.end = now;
    record.bytes = bytes;
    record.excluded = call.excluded + thread->mpi;
    if (thread->slot < GOIPM_GPU_THREADS) __atomic_store_n(&queue->current[thread->slot].end, now, __ATOMIC_RELAXED);
    goipm_gpu_pass_files(queue);
    goipm_gpu_append(queue, &record, 1, now);
    if (thread->slot < GOIPM_GPU_THREADS) __atomic_store_n(&queue->current[thread->slot].start, 0, __ATOMIC_RELEASE);
  }
  call.start = 0;
  return now;
}
