/* The commands whose times have yet to be read. They are polled where the application calls the runtime anyway: a
   callback for each would make some runtimes flush, and may come long after the wait has returned. */
#include <stdlib.h>

#include "adapter.h"

enum {
  MOST_COMMANDS = 1 << 17, /* in flight at once; later ones are not timed */
  BATCH = 64,
  PATIENCE = 4, /* in a queue that is out of order, or behind a failed command, later ones may have ended */
};

static struct command *unused;
static size_t made, flying;
static struct flight *listed;
static bool is_child;

static void list(struct flight *flight) {
  if (flight->listed) return;
  flight->listed = true;
  flight->other = listed;
  listed = flight;
}

static bool make_commands(void) {
  struct command *block = made < MOST_COMMANDS ? malloc(BATCH * sizeof *block) : NULL;
  if (!block) return false;
  made += BATCH;
  for (int i = 0; i < BATCH; i++) block[i].later = unused, unused = &block[i];
  return true;
}

bool add_command(struct flight *flight, const struct command *command) {
  if (!unused && !make_commands()) return false;
  struct command *copy = unused;
  unused = copy->later;
  *copy = *command;
  copy->later = NULL;
  *(flight->first ? &flight->last->later : &flight->first) = copy;
  flight->last = copy;
  flight->count++;
  flying++;
  list(flight);
  return true;
}

/* ---- Reading the times ---- */

static bool read_time(cl_event event, cl_uint what, uint64_t *nanos) {
  return next.clGetEventProfilingInfo(event, what, sizeof *nanos, nanos, NULL) == CL_SUCCESS;
}

/* False until it has ended, and for one that has failed. */
static bool read_times(struct command *command) {
  return read_time(command->event, CL_PROFILING_COMMAND_END, &command->interval.end) &&
         read_time(command->event, CL_PROFILING_COMMAND_START, &command->interval.start);
}

static cl_int status_of(cl_event event) {
  cl_int status;
  return next.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL) ? -1 : status;
}

/* The device's clock was read when the command was queued, which is within the call. The briefest call tells best. */
static void hand_in(struct command *const *ended, size_t count) {
  struct goipm_gpu_interval intervals[BATCH];
  const struct command *best = NULL;
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    const struct command *command = ended[i];
    if (!command->interval.start || command->interval.end < command->interval.start) continue;
    intervals[kept++] = command->interval;
    if (!best || command->after - command->before < best->after - best->before) best = command;
  }
  if (kept < count) goipm_gpu_dropped(count - kept);
  if (!best) return;
  struct goipm_gpu_clock clock = {.before = best->before, .after = best->after};
  bool known = read_time(best->event, CL_PROFILING_COMMAND_QUEUED, &clock.nanos) && clock.nanos &&
               clock.nanos <= best->interval.end;
  goipm_gpu_intervals(intervals, kept, known ? &clock : NULL);
}

/* ---- Collecting ---- */

/* A list that is one thread's alone while it asks the runtime. */
struct chain {
  struct command *first, *last;
  size_t count;
};

static void append(struct chain *chain, struct command *command) {
  *(chain->first ? &chain->last->later : &chain->first) = command;
  chain->last = command;
  chain->count++;
}

static struct chain take(struct flight *flight) {
  pthread_mutex_lock(&lock);
  struct chain chain = is_child ? (struct chain){0} : (struct chain){flight->first, flight->last, flight->count};
  flight->first = NULL;
  flight->count = 0;
  pthread_mutex_unlock(&lock);
  return chain;
}

/* Under the lock. */
static void recycle(struct chain done) {
  if (!done.first) return;
  done.last->later = unused;
  unused = done.first;
  flying -= done.count;
}

static void finish(struct command *const *ended, size_t count, struct chain *done) {
  hand_in(ended, count);
  for (size_t i = 0; i < count; i++) {
    next.clReleaseEvent(ended[i]->event);
    append(done, ended[i]);
  }
}

/* Under the lock. Before those that other threads have added meanwhile. */
static void put_back(struct flight *flight, struct chain left, enum reach reach) {
  if (left.first) {
    left.last->later = flight->first;
    if (!flight->first) flight->last = left.last;
    flight->first = left.first;
    flight->count += left.count;
    list(flight);
  }
  flight->due = flight->count + BATCH;
  if (reach != OLDEST || 2 * flight->due < flight->overdue) flight->overdue = 2 * flight->due;
}

void collect(struct flight *flight, enum reach reach) {
  struct chain rest = take(flight), left = {0}, done = {0};
  struct command *ended[BATCH];
  size_t count = 0;
  if (!rest.first) return;
  while (rest.count > 0 && (reach != OLDEST || left.count < PATIENCE)) {
    struct command *command = rest.first;
    rest.first = command->later;
    rest.count--;
    bool timed = read_times(command);
    cl_int status = timed || reach != ALL_AND_FAILED ? 1 : status_of(command->event);
    if (status == CL_COMPLETE && !read_times(command)) command->interval.start = 0;
    if (timed || status == CL_COMPLETE) {
      if (count == BATCH || (count && ended[0]->interval.device != command->interval.device)) {
        finish(ended, count, &done);
        count = 0;
      }
      ended[count++] = command;
    } else if (status < 0) {
      next.clReleaseEvent(command->event);
      append(&done, command);
    } else {
      append(&left, command);
    }
  }
  if (count) finish(ended, count, &done);
  if (rest.count > 0) {
    left.last->later = rest.first;
    left = (struct chain){left.first, rest.last, left.count + rest.count};
  }
  pthread_mutex_lock(&lock);
  recycle(done);
  put_back(flight, left, reach);
  pthread_mutex_unlock(&lock);
}

/* A flight that is off the list stays marked until its turn, so that nobody changes its link. */
void collect_everywhere(enum reach reach) {
  if (is_child) return;
  pthread_mutex_lock(&lock);
  struct flight *flight = listed;
  listed = NULL;
  while (flight) {
    struct flight *other = flight->other;
    flight->listed = false;
    if (flight->first) {
      pthread_mutex_unlock(&lock);
      collect(flight, reach);
      pthread_mutex_lock(&lock);
    }
    flight = other;
  }
  pthread_mutex_unlock(&lock);
}

static void recycle_one(struct command *command) {
  pthread_mutex_lock(&lock);
  recycle((struct chain){command, command, 1});
  pthread_mutex_unlock(&lock);
}

static void has_ended(cl_event event, cl_int status, void *data) {
  struct command *command = data;
  (void)event;
  if (status == CL_COMPLETE) {
    if (!read_times(command)) command->interval.start = 0;
    hand_in(&command, 1);
  }
  recycle_one(command);
}

void leave_to_runtime(struct flight *flight) {
  collect(flight, ALL_AND_FAILED);
  for (struct chain rest = take(flight); rest.count > 0; rest.count--) {
    struct command *command = rest.first;
    cl_event event = command->event;
    rest.first = command->later;
    if (next.clSetEventCallback(event, CL_COMPLETE, has_ended, command) != CL_SUCCESS) {
      goipm_gpu_dropped(1);
      recycle_one(command);
    }
    next.clReleaseEvent(event);
  }
}

bool is_held(cl_event event) {
  bool held = false;
  pthread_mutex_lock(&lock);
  for (const struct flight *flight = listed; flight && !held; flight = flight->other)
    for (const struct command *command = flight->first; command && !held; command = command->later)
      held = command->event == event;
  pthread_mutex_unlock(&lock);
  return held;
}

size_t commands_in_flight_since(uint64_t ticks) {
  size_t count = __atomic_load_n(&flying, __ATOMIC_RELAXED);
  if (!count || pthread_mutex_trylock(&lock) != 0) return count; /* a signal's handler may have called exit */
  count = flying;
  for (const struct flight *flight = listed; flight; flight = flight->other)
    for (const struct command *command = flight->first; command; command = command->later)
      count -= command->before > ticks;
  pthread_mutex_unlock(&lock);
  return count;
}

void forget_commands(void) { is_child = true; }
