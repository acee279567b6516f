/* One call of the application, from the wrapper's first line to its last. The event is written in place, at the end
   of the thread's buffer, where goipm top finds it while the call lasts. */
#ifndef GOIPM_CALL_H
#define GOIPM_CALL_H

#include "library.h"
#include "paths.h"

#pragma GCC visibility push(hidden)

struct call {
  void *real; /* the function to call */
  struct goipm_thread *thread;
  struct goipm_event *event;
  uint32_t events;     /* of this call so far */
  uint64_t offered;    /* bytes of room for a receive that it posts */
  struct peers *peers; /* of its communicator or window; NULL if unknown */
};

/* Where a call comes from and where it goes on to. */
struct origin {
  uintptr_t site;
  void *real;
};

/* Takes up what entry.S has left for this call, if anything, and clears up after a call that never returned. stack is
   the caller's stack pointer. */
struct origin origin_of(unsigned id, bool large, uintptr_t site, uintptr_t stack);

/* What goipm_local.binding_site is between calls: not 0 in Python, whose calls all need origin_of. */
extern uintptr_t resting_binding_site;

/* What origin_of would do for the usual call from Fortran: the one that the program has asked the binding for.
   Returns false, having done nothing, for any other. */
GOIPM_ALWAYS_INLINE bool take_fortran_site(struct goipm_thread *thread, unsigned id, bool large, uintptr_t *site) {
  uintptr_t entry = goipm_local.binding_entry - GOIPM_FORM_FORTRAN, forms = GOIPM_FORMS - GOIPM_FORM_FORTRAN;
  bool asked = entry - id * GOIPM_FORMS < forms || (large && entry - (id - 1) * GOIPM_FORMS < forms);
  if (!asked || !thread || goipm_local.inside || thread->used >= GOIPM_BATCH) return false;
  goipm_local.returns_to = *site;
  *site = goipm_local.binding_site;
  goipm_local.binding_site = __atomic_load_n(&resting_binding_site, __ATOMIC_RELAXED);
  goipm_local.binding_entry = 0;
  return true;
}

/* The thread that records a call; NULL if it is MPI's own call, or if nothing is being recorded. */
struct goipm_thread *recording_thread(void);

/* The unwinder calls this for each wrapper that an exception passes. It needs no C++ runtime, and no instruction in the
   wrapper. */
int wrapper_personality(int version, int actions, uint64_t class, void *exception, void *context);

GOIPM_ALWAYS_INLINE void watch_for_exceptions(void) {
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
  __asm__ volatile(".cfi_personality 0x1b, wrapper_personality"); /* 0x1b: by a 32-bit offset */
#endif
}

/* Returns false if the call is only to be passed on. Reading the clock waits for all that comes before it, so a call
   that is likely to go untimed finds its path afterwards, alongside MPI's work. */
GOIPM_INLINE bool call_begin_from(struct call *call, unsigned id, bool large, uintptr_t site, uintptr_t stack,
                                  uintptr_t bp, bool untimed) {
  struct goipm_thread *thread = goipm_local.thread;
  call->real = library->real[id];
  if (goipm_unlikely(!thread || (goipm_local.inside | goipm_local.binding_site)) &&
      !take_fortran_site(thread, id, large, &site)) {
    struct origin origin = origin_of(id, large, site, stack);
    site = origin.site;
    call->real = origin.real;
    if (!(thread = recording_thread())) return false;
  }
  goipm_local.inside = stack;
  if (!untimed && goipm_likely(path_depth)) site = walked_path(site, stack, bp);
  uint64_t now = goipm_ticks();
  if (goipm_unlikely(now >= thread->due)) {
    goipm_probe(thread, false);
    now = goipm_ticks();
  }
  if (untimed && goipm_likely(path_depth)) site = walked_path(site, stack, bp);
  struct goipm_event *event = &thread->events[thread->used];
  __asm__("" : "+r"(event)); /* or the compiler works the address out anew for each field */
  event->start = now;
  event->end = 0;
  event->site = site;
  event->bytes = 0;
  event->call = id;
  event->region = *goipm_local.region;
  event->role = GOIPM_CALL;
  event->flow = GOIPM_NO_FLOW;
  event->op = event->datatype = 0;
  event->peer = GOIPM_NO_PEER;
  event->tag = 0;
  event->comm = event->request = 0;
  call->thread = thread;
  call->event = event;
  call->events = 1;
  call->offered = 0;
  call->peers = NULL;
  return true;
}

GOIPM_ALWAYS_INLINE bool call_begin_as(struct call *call, unsigned id, bool large, bool untimed) {
  watch_for_exceptions();
  return call_begin_from(call, id, large, (uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa(),
                         CALLERS_BP, untimed);
}

GOIPM_ALWAYS_INLINE bool call_begin(struct call *call, unsigned id, bool large) {
  return call_begin_as(call, id, large, false);
}

GOIPM_INLINE void call_stop(struct call *call) { call->event->end = goipm_ticks(); }

void after_call(struct goipm_thread *thread, uint64_t end);

GOIPM_INLINE void call_end(struct call *call) {
  struct goipm_thread *thread = call->thread;
  uint64_t end = call->event->end;
  uint32_t used = thread->used + call->events;
  thread->mpi += end - call->event->start;
  __atomic_store_n(&thread->used, used, __ATOMIC_RELEASE);
  if (goipm_unlikely(used >= GOIPM_BATCH || end >= thread->due)) after_call(thread, end);
  goipm_local.inside = 0;
}

/* What a function that adds events returns in two registers, so that the wrapper's struct call needs no address. */
struct call_events {
  struct goipm_event *event;
  uint32_t events;
};

GOIPM_INLINE void call_moved(struct call *call, struct call_events now) {
  call->event = now.event;
  call->events = now.events;
}

/* Empties the buffer of all before the call's events, or of those too if they fill it. */
struct call_events make_room(struct goipm_thread *thread, struct call_events call);

/* Adds an event to a call that has stopped, as a copy of model. It may move call->event. */
GOIPM_INLINE struct goipm_event *call_add(struct call *call, const struct goipm_event *model, enum goipm_role role) {
  if (goipm_unlikely(call->thread->used + call->events >= GOIPM_BATCH))
    call_moved(call, make_room(call->thread, (struct call_events){call->event, call->events}));
  struct goipm_event *event = &call->thread->events[call->thread->used + call->events++];
  *event = *model;
  event->start = call->event->start;
  event->end = call->event->end;
  event->role = role;
  return event;
}

/* Counts a call of the life cycle, whose time is no part of the window. */
void record_instant(unsigned id, uintptr_t site);

enum { POLL_SITES = 10 }; /* of a thread, whose polls may go untimed: the first that have a streak */

/* A thread's streak of brief empty polls (polls.h). Times are in ticks. */
struct polls {
  uint32_t left;             /* that may still go untimed */
  uint32_t streak;           /* counted only so far as it matters */
  struct goipm_event *event; /* of the last; it has been drained unless its end is still this one */
  uint64_t start, end;       /* of the last */
  uint64_t first;            /* the start of the event's first poll, which was timed */
  uint64_t mean, sum;        /* of the event's polls, with a fraction; sum is 0 unless some may go untimed */
  uint64_t chance;
  struct poll_site {
    uint64_t site, time;
    uint64_t doubt, pauses; /* after its untimed polls: the long ones, and the short */
    uint64_t lost;          /* of the short, as far as the timed polls tell */
    int32_t mean, polls;
  } sites[POLL_SITES];
};

/* What a thread has looked up lately. It lies in the thread's slot, and starts as zeros. */
struct caches {
  struct goipm_walker *walker; /* first, since goipm_walk may be that of a shim for another ABI */
  struct cached_type {
    MPI_Datatype handle;
    uint32_t generation;
    uint8_t class;
    uint64_t size;
  } types[32];
  struct cached_comm {
    MPI_Comm handle;
    uint32_t generation;
    struct peers *peers;
  } comms[16];
  struct cached_window {
    MPI_Win handle;
    uint32_t generation;
    struct peers *peers;
  } window;
  MPI_Op op;
  uint8_t op_class;
  /* For completions: room for so many handles and statuses, and where this call's handles are. */
  size_t room;
  MPI_Request *many, *handles;
  MPI_Status *statuses;
  struct goipm_event spilled; /* the call's own event, once it has been drained ahead of its last parts */
  struct polls polls;
};
_Static_assert(sizeof(struct caches) <= sizeof((struct goipm_thread *)0)->scratch, "the caches must fit");

GOIPM_INLINE struct caches *caches_of(struct goipm_thread *thread) { return (struct caches *)thread->scratch; }

/* The top bits are the best. Handles are addresses, or small numbers under a tag. */
GOIPM_INLINE uint64_t scatter(uintptr_t handle) { return handle * UINT64_C(0x9e3779b97f4a7c15); }

/* Returns the line of Python that a call from mpi4py stands for, with its callers, or else site (python.c). */
uintptr_t python_site(uintptr_t site);
bool python_is_running(void);

/* Lets samples of the calling thread name its Python functions, if it has any (python_samples.c). */
void python_tell_sampler(void);

#pragma GCC visibility pop

#endif
