/* Which polls go untimed. The start of the next call shows whether such a poll was brief. If it does not, the time in
   between is in doubt: it may be the poll's or the program's. A site's polls are all timed for as long as that could
   be more than a twentieth of their time. */
#include "polls.h"

#include "requests.h"

enum {
  BRIEF_NANOS = 1000,
  FIRST_DOUBT = 50,   /* in brief polls. So a site is exact for its first millisecond */
  TIME_TO_DOUBT = 20, /* the least ratio */
  COLD = 8,           /* polls of a streak, which may be slower than the rest and are no part of the mean */
  STREAK = 16,        /* polls that are timed before any is not */
  MEMORY = 64,        /* of the mean, in polls */
  /* Untimed polls for each timed one. It varies, since an MPI may do more in every eighth poll. */
  FEWEST_UNTIMED = 24,
  UNTIMED_BITS = 4,
};

uint64_t brief_poll;

void polls_start(void) {
  const struct goipm_header *header = goipm_header;
  if (!header || in_order || goipm_setting_is_on("IPM_TIME_POLLS")) return;
  uint64_t ticks = goipm_ticks() - header->loaded.ticks, micros = (goipm_monotonic() - header->loaded.nanos) / 1000;
  brief_poll = micros ? ticks / micros * BRIEF_NANOS / 1000 : 0;
}

static struct poll_site *site_of(struct polls *polls, uint64_t site) {
  struct poll_site *known = &polls->sites[scatter(site) >> (64 - POLL_SITE_BITS)];
  if (goipm_unlikely(known->site != site)) *known = (struct poll_site){.site = site, .doubt = FIRST_DOUBT * brief_poll};
  return known;
}

void end_untimed_polls(struct goipm_thread *thread) {
  struct polls *polls = &caches_of(thread)->polls;
  const struct goipm_event *last = polls->event;
  if (!polls->sum) return;
  polls->sum = polls->left = 0;
  if (last >= &thread->events[thread->used] || last->end != polls->end || !last->bytes) return;
  struct poll_site *site = site_of(polls, last->site);
  site->time += last->bytes * polls->mean >> POLL_FRACTION_BITS;
  if (last[1].start > polls->start + brief_poll) site->doubt += last[1].start - polls->start;
}

void poll_was_timed(struct goipm_thread *thread, struct goipm_event *event) {
  struct polls *polls = &caches_of(thread)->polls;
  if (!brief_poll || event->end < event->start) return;
  end_untimed_polls(thread);
  uint64_t took = event->end - event->start;
  struct poll_site *site = site_of(polls, event->site);
  site->time += took;
  if (event->flow != GOIPM_FINDS_NOTHING || took > brief_poll) return;

  polls->streak = continues_polls(polls, event) ? polls->streak + (polls->streak < STREAK) : 0;
  polls->event = event;
  polls->first = polls->start = event->start;
  polls->end = event->end;
  if (polls->streak < COLD) return;
  site->polls += site->polls < MEMORY;
  site->mean += (int32_t)((took << POLL_FRACTION_BITS) - site->mean) / site->polls;
  if (polls->streak < STREAK || site->time < TIME_TO_DOUBT * site->doubt || any_request_is_lengthy()) return;
  polls->chance = scatter(polls->chance) + 1;
  polls->left = FEWEST_UNTIMED + (polls->chance >> (64 - UNTIMED_BITS));
  polls->mean = site->mean;
  polls->sum = took << POLL_FRACTION_BITS | 1;
}
