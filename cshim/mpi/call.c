#include "call.h"

#include <string.h>

/* As binding_site, this keeps a thread on the slow way without naming a caller. */
enum { NO_BINDING = 1 };

struct origin origin_of(unsigned id, bool large, uintptr_t site) {
  struct origin origin = {site, library->real[id]};
  bool python = python_is_running();
  if (goipm_local.binding_site > NO_BINDING) {
    unsigned entered = goipm_local.binding_entry / GOIPM_FORMS, form = goipm_local.binding_entry % GOIPM_FORMS;
    /* A binding may call other functions first, and may take the large-count form by itself. */
    if (entered != id && !(large && entered == id - 1)) return origin;
    origin.site = goipm_local.binding_site;
    if (form == GOIPM_FORM_MPI && library->tool[id]) origin.real = library->tool[id];
  }
  goipm_local.binding_site = python ? NO_BINDING : 0;
  goipm_local.binding_entry = 0;
  if (python && !goipm_local.inside) origin.site = python_site(origin.site);
  return origin;
}

struct goipm_thread *recording_thread(uintptr_t frame) {
  enum { SAME_STACK = 64 << 10 };
  uintptr_t outer = goipm_local.inside;
  /* A call that is no deeper than the one in progress means that an error handler has jumped or thrown out of that. */
  if (outer && !(frame >= outer && frame - outer < SAME_STACK)) return NULL;
  struct goipm_thread *thread = goipm_attach();
  struct goipm_header *header = goipm_header;
  if (!thread && header) __atomic_fetch_add(&header->dropped, 1, __ATOMIC_RELAXED);
  if (thread && outer && thread->events[thread->used].start && !thread->events[thread->used].end) {
    thread->events[thread->used].end = thread->events[thread->used].start;
    thread->used++;
    after_call(thread, 0);
  }
  return thread;
}

void after_call(struct goipm_thread *thread, uint64_t end) {
  if (end >= thread->due) goipm_probe(thread, true);
  if (thread->used >= GOIPM_BATCH) goipm_drain(thread);
}

struct call_events make_room(struct goipm_thread *thread, struct call_events call) {
  uint32_t first = thread->used;
  if (first == 0) {
    call.event = memmove(&caches_of(thread)->spilled, call.event, sizeof *call.event);
    thread->used = call.events;
    call.events = 0;
    goipm_drain(thread);
  } else {
    goipm_drain(thread);
    call.event = memmove(thread->events, &thread->events[first], call.events * sizeof *call.event);
  }
  return call;
}

void record_instant(unsigned id, uintptr_t site) {
  struct goipm_thread *thread = goipm_attach();
  if (!thread) return;
  uint64_t now = goipm_ticks();
  thread->events[thread->used] = (struct goipm_event){
      .start = now, .end = now, .site = site, .call = id, .region = thread->region, .peer = GOIPM_NO_PEER};
  __atomic_store_n(&thread->used, thread->used + 1, __ATOMIC_RELEASE);
  after_call(thread, 0);
}
