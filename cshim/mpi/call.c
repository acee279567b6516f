#include "call.h"

#include <string.h>

#include "polls.h"

uintptr_t resting_binding_site = GOIPM_NO_BINDING;

struct origin origin_of(unsigned id, bool large, uintptr_t site, uintptr_t stack) {
  struct origin origin = {site, library->real[id]};
  if (goipm_local.inside) goipm_check_inside(stack);
  if (!goipm_local.inside) {
    struct goipm_thread *thread = goipm_local.thread;
    goipm_local.returns_to = site;
    if (goipm_unlikely(thread && thread->used >= GOIPM_BATCH)) goipm_drain(thread); /* jumps.c has filled it */
  }
  bool python = python_is_running();
  if (!python && __atomic_load_n(&resting_binding_site, __ATOMIC_RELAXED))
    __atomic_store_n(&resting_binding_site, 0, __ATOMIC_RELAXED);
  if (goipm_local.binding_site > GOIPM_NO_BINDING) {
    unsigned entered = goipm_local.binding_entry / GOIPM_FORMS, form = goipm_local.binding_entry % GOIPM_FORMS;
    /* A binding may call other functions first, and may take the large-count form by itself. */
    if (entered != id && !(large && entered == id - 1)) return origin;
    origin.site = goipm_local.binding_site;
    if (form == GOIPM_FORM_MPI && library->tool[id]) origin.real = library->tool[id];
  }
  goipm_local.binding_site = python ? GOIPM_NO_BINDING : 0;
  goipm_local.binding_entry = 0;
  if (python && !goipm_local.inside) origin.site = python_site(origin.site);
  return origin;
}

struct goipm_thread *recording_thread(void) {
  if (goipm_local.inside) return NULL;
  struct goipm_thread *thread = goipm_attach();
  struct goipm_header *header = goipm_header;
  if (!thread && header) __atomic_fetch_add(&header->dropped, 1, __ATOMIC_RELAXED);
  return thread;
}

/* The numbers are those of the Itanium C++ ABI, which both processors and all languages follow. */
int wrapper_personality(int version, int actions, uint64_t class, void *exception, void *context) {
  enum { CLEANUP_PHASE = 2, CONTINUE_UNWINDING = 8 };
  (void)version, (void)class, (void)exception;
  if (actions & CLEANUP_PHASE) goipm_unwinding(__builtin_return_address(0), context);
  return CONTINUE_UNWINDING;
}

void after_call(struct goipm_thread *thread, uint64_t end) {
  if (end >= thread->due) goipm_probe(thread, true);
  if (thread->used < GOIPM_BATCH) return;
  end_untimed_polls(thread);
  goipm_drain(thread);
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
      .start = now, .end = now, .site = site, .call = id, .region = *goipm_local.region, .peer = GOIPM_NO_PEER};
  __atomic_store_n(&thread->used, thread->used + 1, __ATOMIC_RELEASE);
  after_call(thread, 0);
}
