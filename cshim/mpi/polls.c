/* Which polls go untimed. The start of the next call shows whether such a poll was brief. If it does not, there was a
   pause, which may be the poll's or the program's. A site's polls are all timed for as long as what it may have lost in
   pauses is more than a twelfth of its time. Short pauses are mostly interrupts, and are so many that the polls that
   are timed tell how much of them is lost. A long one may be all lost. */
#include "polls.h"

#include "requests.h"

enum {
  BRIEF_NANOS = 2000,
  /* These are in brief polls. */
  FIRST_DOUBT = 42, /* so a site is exact for its first millisecond */
  SHORT_PAUSE = 64,
  UNNOTICED = 64 * SHORT_PAUSE, /* short pauses that may be lost before one falls into a poll that is timed */
  TIME_TO_DOUBT = 12,           /* the least ratio */
  COLD = 8,                     /* polls of a streak, which may be slower than the rest and are no part of the mean */
  STREAK = 16,                  /* polls that are timed before any is not */
  MEMORY = 64,                  /* of the mean, in polls */
  /* Untimed polls for each timed one. It varies, since an MPI may do more in every eighth poll. */
  FEWEST_UNTIMED = 56,
  UNTIMED_BITS = 4,
};

uint64_t brief_poll;

void polls_start(void) {
  const struct goipm_header *header = goipm_header;
  if (!header || in_order || goipm_setting_is_on("IPM_TIME_POLLS")) return;
  uint64_t ticks = goipm_ticks() - header->loaded.ticks, micros = (goipm_monotonic() - header->loaded.nanos) / 1000;
  brief_poll = micros ? ticks / micros * BRIEF_NANOS / 1000 : 0;
}

/* NULL for one that has no place. */
static struct poll_site *site_of(struct polls *polls, uint64_t site, bool add) {
  for (struct poll_site *known = polls->sites; known < polls->sites + POLL_SITES; known++) {
    if (known->site == site) return known;
    if (known->site) continue;
    if (add) *known = (struct poll_site){.site = site, .doubt = FIRST_DOUBT * brief_poll};
    return add ? known : NULL;
  }
  return NULL;
}

void end_untimed_polls(struct goipm_thread *thread) {
  struct polls *polls = &caches_of(thread)->polls;
  const struct goipm_event *last = polls->event;
  if (!polls->sum) return;
  polls->sum = polls->left = 0;
  if (last >= &thread->events[thread->used] || last->end != polls->end || !last->bytes) return;
  struct poll_site *site = site_of(polls, last->site, false);
  if (!site) return;
  site->time += last->bytes * polls->mean >> POLL_FRACTION_BITS;
  const struct goipm_event *next = last + 1;
  uint64_t pause = next->start - polls->start, took = next->end - next->start;
  if ((int64_t)pause > (int64_t)brief_poll) *(pause > SHORT_PAUSE * brief_poll ? &site->doubt : &site->pauses) += pause;
  if (next->site == last->site && next->flow == GOIPM_FINDS_NOTHING && took > brief_poll &&
      took <= SHORT_PAUSE * brief_poll)
    site->lost += last->bytes * took;
}

static bool is_in_doubt(const struct poll_site *site) {
  uint64_t likely = site->lost + UNNOTICED * brief_poll;
  return site->time < TIME_TO_DOUBT * (site->doubt + (site->pauses < likely ? site->pauses : likely));
}

void poll_was_timed(struct goipm_thread *thread, struct goipm_event *event) {
  struct polls *polls = &caches_of(thread)->polls;
  if (!brief_poll || event->end < event->start) return;
  end_untimed_polls(thread);
  uint64_t took = event->end - event->start;
  struct poll_site *site = site_of(polls, event->site, polls->streak >= COLD && continues_polls(polls, event));
  if (site) site->time += took;
  if (event->flow != GOIPM_FINDS_NOTHING || took > brief_poll) return;

  polls->streak = continues_polls(polls, event) ? polls->streak + (polls->streak < STREAK) : 0;
  polls->event = event;
  polls->first = polls->start = event->start;
  polls->end = event->end;
  if (polls->streak < COLD || !site) return;
  site->polls += site->polls < MEMORY;
  site->mean += (int32_t)((took << POLL_FRACTION_BITS) - site->mean) / site->polls;
  if (polls->streak < STREAK || is_in_doubt(site) || any_request_is_lengthy()) return;
  polls->chance = scatter(polls->chance) + 1;
  polls->left = FEWEST_UNTIMED + (polls->chance >> (64 - UNTIMED_BITS));
  polls->mean = site->mean;
  polls->sum = took << POLL_FRACTION_BITS | 1;
}
