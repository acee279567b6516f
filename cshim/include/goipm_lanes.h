/* How the parts of libgoipm.so add to the profile over time. A thread counts in a lane of its own, and takes the
   grid's lock only when it has passed an edge. Unless it says otherwise, all is safe in signal handlers and leaves
   errno alone. */
#ifndef GOIPM_LANES_H
#define GOIPM_LANES_H

#include "goipm.h"
#include "goipm_intervals.h"

#pragma GCC visibility push(hidden)

/* That of the calling thread's slot; NULL without a slot, and with the module off. */
extern __thread struct goipm_lane *goipm_lane __attribute__((tls_model("initial-exec")));

/* Sets goipm_lane. Not for signal handlers, or for two threads at once. */
void goipm_lane_attach(const struct goipm_header *header, const struct goipm_thread *thread);

/* ---- OpenMP ---- */

/* The slow part of goipm_lane_turn. */
void goipm_lane_pass(struct goipm_lane *lane, uint32_t doing, uint64_t now, uint64_t mpi);

GOIPM_ALWAYS_INLINE void goipm_lane_count(struct goipm_lane *lane, uint64_t ticks) {
  if (lane->doing & GOIPM_DOING_PARALLEL) lane->sums[GOIPM_COLUMN_PARALLEL] += ticks;
  if (lane->doing & GOIPM_DOING_USEFUL) lane->sums[GOIPM_COLUMN_USEFUL] += ticks;
}

/* The calling thread starts or stops doing something. mpi is its ticks in MPI so far. */
GOIPM_INLINE void goipm_lane_turn(enum goipm_doing what, bool starts, uint64_t now, uint64_t mpi) {
  struct goipm_lane *lane = goipm_lane;
  if (!lane) return;
  uint32_t doing = starts ? lane->doing | what : lane->doing & ~what;
  if (goipm_unlikely(now >= lane->to)) return goipm_lane_pass(lane, doing, now, mpi);
  uint64_t from = lane->since + (mpi - lane->mark);
  if (goipm_likely(now > from)) goipm_lane_count(lane, now - from);
  lane->since = now;
  lane->mark = mpi;
  lane->doing = doing;
}

/* ---- MPI ---- */

/* For goipm_probe. Returns when it is next due. */
uint64_t goipm_lane_probe(const struct goipm_thread *thread, bool after);

/* ---- Files ---- */

struct goipm_file_call {
  uint64_t ticks, end; /* 0 for a call that read no clock */
  uint64_t bytes;
  bool writes, main;
};

/* The slow part of goipm_lane_file. */
void goipm_lane_pass_file(const struct goipm_file_call *call, unsigned thread_number);

/* thread_number tells threads apart that have no slot. */
GOIPM_INLINE void goipm_lane_file(struct goipm_file_call call, unsigned thread_number) {
  struct goipm_lane *lane = goipm_lane;
  if (goipm_likely(lane && !call.end)) {
    lane->undated[call.writes] += call.bytes;
  } else if (goipm_likely(lane && call.end < lane->to && call.end - call.ticks >= lane->from &&
                          !(lane->undated[0] | lane->undated[1]))) {
    lane->sums[call.main ? GOIPM_COLUMN_FILES : GOIPM_COLUMN_OTHER_FILES] += call.ticks;
    lane->sums[GOIPM_COLUMN_READ + call.writes] += call.bytes;
  } else {
    struct goipm_file_call copy = call; /* so that the usual case keeps it in registers */
    goipm_lane_pass_file(&copy, thread_number);
  }
}

#pragma GCC visibility pop

#endif
