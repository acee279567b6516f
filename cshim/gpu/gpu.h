/* What the files of the GPU module share. */
#ifndef GOIPM_GPU_INTERNAL_H
#define GOIPM_GPU_INTERNAL_H

#include <errno.h>

#include "files.h"
#include "goipm_base.h"
#include "goipm_gpu_state.h"

#pragma GCC visibility push(hidden)

/* ---- The lock (lock.c) ---- */

struct gpu_turn {
  uintptr_t inside;
  int error;
};

/* One for all of the module. Its holder enters neither Go nor an adapter. */
struct gpu_turn goipm_gpu_lock(void);
void goipm_gpu_unlock(struct gpu_turn turn);

/* ---- Names (names.c) ---- */

/* Moves them to the state file, once. It needs the lock. */
bool goipm_gpu_publish_names(void);

/* ---- The queue (queue.c) ---- */

GOIPM_INLINE struct goipm_gpu_queue *gpu_queue(void) {
  return goipm_header ? __atomic_load_n(&goipm_gpu_queue, __ATOMIC_ACQUIRE) : NULL;
}

/* It waits for the core if the ring is full. now is a recent tick. */
void goipm_gpu_append(struct goipm_gpu_queue *queue, const struct goipm_gpu_record *records, size_t count,
                      uint64_t now);

/* Hands the records to the core. False if that cannot be done. */
bool goipm_gpu_drain(struct goipm_gpu_queue *queue);

/* ---- The host's calls (calls.c) ---- */

/* Queues the file calls that the calling thread has made, if it is the main one. */
void goipm_gpu_pass_files(struct goipm_gpu_queue *queue);

/* Until then, calls have sites and no paths. It opens a library, so the lock must be free. */
void goipm_gpu_find_walker(void);

/* ---- The catalogue (catalogue.c) ---- */

/* Moves it to the state file if it has anything. */
void goipm_gpu_open_catalogue(void);

void goipm_gpu_note_attached(const char *runtime);

#pragma GCC visibility pop

#endif
