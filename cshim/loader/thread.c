/* Threads' slots in the state file. A slot passes to a new thread when its own ends, with its table. */
#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "goipm_borders.h"
#include "goipm_core.h"
#include "goipm_lanes.h"

struct goipm_region_table goipm_region_table __attribute__((aligned(64)));

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct goipm_thread *slots[GOIPM_MAX_THREADS];
static uint32_t slots_made;
static pthread_key_t ending;

/* The slot's next thread, or the end of the window, drains what is left. */
static void release(void *slot) {
  struct goipm_thread *thread = slot;
  if (goipm_local.thread != thread) return; /* in a forked child */
  goipm_local.thread = NULL;
  goipm_lane = NULL;
  goipm_local.walker = NULL; /* it goes with the slot, and a later destructor may yet call MPI */
  __atomic_store_n(&thread->live, 0, __ATOMIC_RELEASE);
}

static struct goipm_thread *free_slot(const struct goipm_header *header) {
  for (uint32_t i = 0; i < slots_made; i++)
    if (i != header->main && !__atomic_load_n(&slots[i]->live, __ATOMIC_ACQUIRE)) return slots[i];
  if (slots_made == GOIPM_MAX_THREADS || (slots_made == 0 && pthread_key_create(&ending, release) != 0)) return NULL;
  struct goipm_thread *thread = goipm_state_add(GOIPM_SECTION_THREAD, slots_made, sizeof *thread);
  if (thread) {
    thread->slot = slots_made;
    slots[slots_made++] = thread;
  }
  return thread;
}

struct goipm_thread *goipm_attach(void) {
  const struct goipm_header *header = __atomic_load_n(&goipm_header, __ATOMIC_ACQUIRE);
  if (!header) return NULL;
  if (goipm_local.thread) return goipm_local.thread;
  int saved = errno;
  uintptr_t inside = goipm_local.inside;
  goipm_local.inside = UINTPTR_MAX;

  pthread_mutex_lock(&lock);
  struct goipm_thread *thread = free_slot(header);
  if (thread) {
    thread->live = 1;
    goipm_lane_attach(header, thread);
  }
  pthread_mutex_unlock(&lock);
  if (thread) {
    thread->tid = (int32_t)syscall(SYS_gettid);
    thread->due = UINT64_MAX;
    if (thread->used < GOIPM_BATCH)
      thread->events[thread->used].start = 0; /* its last thread may have ended in a call */
    pthread_setspecific(ending, thread);
    goipm_local.region = &goipm_region_table.followed;
    goipm_local.thread = thread;
    goipm_gate((struct goipm_message){.op = GOIPM_OP_ATTACH, .thread = thread});
  }
  goipm_local.inside = inside;
  errno = saved;
  return thread;
}

void goipm_drain(struct goipm_thread *thread) {
  struct goipm_header *header = goipm_header;
  if (header) {
    if (thread->slot == header->main) header->latest = goipm_now();
    goipm_gate((struct goipm_message){.op = GOIPM_OP_DRAIN, .thread = thread});
  }
  thread->used = 0; /* even if the core is off */
}
