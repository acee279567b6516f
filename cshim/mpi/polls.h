/* Empty polls that follow each other closely. Such a poll reads the clock only as it starts, and is added to the event
   of the last one that was timed, with the site's mean as its time. A poll that finds something has both readings. */
#ifndef GOIPM_POLLS_H
#define GOIPM_POLLS_H

#include "failures.h"

#pragma GCC visibility push(hidden)

enum { POLL_FRACTION_BITS = 8 }; /* of a mean, since a tick may be longer than a poll */

/* The most ticks from the start of one poll to that of the next, for the first to be brief; 0 while all are timed. */
extern uint64_t brief_poll;

void polls_start(void);

/* Wrappers ask this before they read the clock: a mispredicted branch after that would lengthen the very polls that
   give the mean. */
GOIPM_INLINE bool poll_may_go_untimed(void) {
  struct goipm_thread *thread = goipm_local.thread;
  return thread && caches_of(thread)->polls.left;
}

GOIPM_INLINE bool continues_polls(const struct polls *polls, const struct goipm_event *event) {
  const struct goipm_event *last = event - 1;
  return event->start - polls->start <= brief_poll && last == polls->event && last->end == polls->end &&
         last->site == event->site && last->call == event->call && last->region == event->region &&
         last->peer == event->peer && last->comm == event->comm;
}

/* Ends a call that has found nothing, if it can be added to the event before. That event moves on to end with this
   poll, so that the pauses between its polls count as time before it. */
GOIPM_INLINE bool poll_went_untimed(struct call *call) {
  struct polls *polls = &caches_of(call->thread)->polls;
  struct goipm_event *event = call->event, *last = event - 1;
  if (goipm_unlikely(!continues_polls(polls, event))) return false;
  uint64_t start = event->start, end = start + (polls->mean >> POLL_FRACTION_BITS);
  uint64_t ticks = (polls->sum += polls->mean) >> POLL_FRACTION_BITS, room = end - polls->first;
  if (ticks > room) ticks = room;
  call->thread->mpi += ticks - (last->end - last->start);
  event->start = 0;
  last->bytes++;
  __atomic_store_n(&last->end, end, __ATOMIC_RELEASE);
  __atomic_store_n(&last->start, end - ticks, __ATOMIC_RELEASE);
  polls->start = start;
  polls->end = end;
  polls->left--;
  goipm_local.inside = 0;
  return true;
}

/* After a poll that was timed, whatever it found. Decides how many of the next may go untimed. */
void poll_was_timed(struct goipm_thread *thread, struct goipm_event *event);

/* Gives the last event's untimed polls to their site. Before a drain, since it reads the event after theirs. */
void end_untimed_polls(struct goipm_thread *thread);

#pragma GCC visibility pop

#endif
