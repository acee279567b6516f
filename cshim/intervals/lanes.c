/* Hands out the threads' lanes, and empties them into the grid at its edges. */
#include "goipm_base.h"
#include "goipm_lanes.h"
#include "grid.h"

enum {
  IN_A_SECTION = (4096 - sizeof(struct goipm_section)) / sizeof(struct goipm_lane),
  SHARED = 8, /* the first lanes are for threads without a slot, which only call files */
  LANES = SHARED + GOIPM_MAX_THREADS,
};

__thread struct goipm_lane *goipm_lane __attribute__((tls_model("initial-exec")));

static struct goipm_lane *sections[LANES / IN_A_SECTION + 1];

/* The file calls of a program without MPI before the profiler has started, which its window includes. */
static struct goipm_lane early;

void goipm_lane_attach(const struct goipm_header *header, const struct goipm_thread *thread) {
  if (!(header->modules & GOIPM_MODULE_INTERVALS)) return;
  uint32_t number = SHARED + thread->slot;
  struct goipm_lane **section = &sections[number / IN_A_SECTION];
  if (!*section) {
    void *added = goipm_state_add(GOIPM_GRID_LANES, number / IN_A_SECTION, IN_A_SECTION * sizeof **section);
    __atomic_store_n(section, added, __ATOMIC_RELEASE);
  }
  if (!*section) return;
  goipm_lane = *section + number % IN_A_SECTION;
  goipm_lane->doing = 0;
  goipm_lane->slot = thread->slot;
}

static bool is_open(void) { return __atomic_load_n(&goipm_grid, __ATOMIC_ACQUIRE) && goipm_header; }

static void add(uint64_t *sum, uint64_t more) {
  if (more) __atomic_fetch_add(sum, more, __ATOMIC_RELAXED);
}

static uint64_t take(uint64_t *sum) {
  return __atomic_load_n(sum, __ATOMIC_RELAXED) ? __atomic_exchange_n(sum, 0, __ATOMIC_RELAXED) : 0;
}

static uint64_t less(uint64_t a, uint64_t b) { return a > b ? a - b : 0; }

/* Counts what the thread has been doing, and moves the lane to the row around now. Says whether it has the lock, which
   the caller gives back. Without it the lane grows instead, which keeps the sums and blurs their time. */
static bool move(struct goipm_lane *lane, uint64_t now, uint64_t mpi) {
  struct goipm_edges edges = goipm_grid_edges(now);
  bool locked = goipm_grid_lock();
  if (!lane->to) lane->from = edges.from;
  if (!locked && edges.to > lane->to) lane->to = edges.to;

  /* A call of MPI that passes an edge is probed, so all that were not lie before it. */
  uint64_t from = lane->since + (mpi - lane->mark), edge = lane->to < now ? lane->to : now;
  lane->since = now;
  lane->mark = mpi;
  goipm_lane_count(lane, less(edge, from));
  if (!locked) return false;
  if (from < edge) from = edge;
  if (lane->doing & GOIPM_DOING_PARALLEL) goipm_grid_spread(GOIPM_COLUMN_PARALLEL, from, now, less(now, from));
  if (lane->doing & GOIPM_DOING_USEFUL) goipm_grid_spread(GOIPM_COLUMN_USEFUL, from, now, less(now, from));

  if (now >= lane->to) {
    for (int column = 0; column < GOIPM_COLUMN_MEMORY; column++)
      goipm_grid_spread(column, lane->from, lane->to, take(&lane->sums[column]));
    lane->from = edges.from;
    lane->to = edges.to;
  }
  return true;
}

void goipm_lane_pass(struct goipm_lane *lane, uint32_t doing, uint64_t now, uint64_t mpi) {
  if (is_open()) {
    if (move(lane, now, mpi)) goipm_grid_unlock();
    lane->doing = doing;
    goipm_read_memory_if_due(now);
  } else if (!goipm_grid) { /* after the window, the lane stays as it was at its end */
    lane->since = now;
    lane->mark = mpi;
    lane->doing = doing;
  }
}

uint64_t goipm_lane_probe(const struct goipm_thread *thread, bool after) {
  if (!is_open()) return UINT64_MAX;
  struct goipm_lane *lane = goipm_lane;
  uint64_t now = goipm_ticks();
  if (lane && lane->doing) {
    if (after && thread->used > 0) {
      const struct goipm_event *call = &thread->events[thread->used - 1];
      goipm_lane_turn(0, false, call->start, less(thread->mpi, call->end - call->start));
      lane->since = call->end;
      lane->mark = thread->mpi;
    }
    goipm_lane_turn(0, false, now, thread->mpi);
  }
  goipm_read_memory_if_due(now);
  return goipm_grid_edges(now).to;
}

static enum goipm_column time_column(const struct goipm_file_call *call) {
  return call->main ? GOIPM_COLUMN_FILES : GOIPM_COLUMN_OTHER_FILES;
}

static void count_early(const struct goipm_file_call *call) {
  if (call->end && !early.from) early.from = call->end - call->ticks;
  if (call->end) early.to = call->end;
  if (call->main) { /* no other thread adds to these two, and the main one is spared an atomic operation */
    early.sums[GOIPM_COLUMN_FILES] += call->ticks;
    early.undated[call->writes] += call->bytes;
  } else {
    add(&early.sums[GOIPM_COLUMN_OTHER_FILES], call->ticks);
    add(&early.sums[GOIPM_COLUMN_READ + call->writes], call->bytes);
  }
}

void goipm_lane_pass_file(const struct goipm_file_call *call, unsigned thread_number) {
  if (!is_open()) {
    if (!goipm_header) count_early(call);
    return;
  }
  struct goipm_lane *lane = goipm_lane, *shared = __atomic_load_n(&sections[0], __ATOMIC_ACQUIRE);
  if (!lane && !shared) return;
  if (!lane) lane = &shared[thread_number % SHARED];
  if (!call->end) return add(&lane->undated[call->writes], call->bytes);

  uint64_t start = call->end - call->ticks;
  bool passes = call->end >= lane->to || start < lane->from;
  if (passes && move(lane, call->end, goipm_local.thread ? goipm_local.thread->mpi : 0)) {
    goipm_grid_spread(time_column(call), start, call->end, call->ticks);
    goipm_grid_spread(GOIPM_COLUMN_READ + call->writes, start, call->end, call->bytes);
    goipm_grid_unlock();
  } else {
    add(&lane->sums[time_column(call)], call->ticks);
    add(&lane->sums[GOIPM_COLUMN_READ + call->writes], call->bytes);
  }
  for (int writes = 0; writes < 2; writes++) add(&lane->sums[GOIPM_COLUMN_READ + writes], take(&lane->undated[writes]));
  if (passes) goipm_read_memory_if_due(call->end);
}

/* The window of a program without MPI begins at its load, moved on by the time that the profiler took to start. */
static void add_early(void) {
  if (!goipm_grid_lock()) return;
  uint64_t from = early.from + goipm_header->setup, to = early.to + goipm_header->setup;
  if (from < goipm_grid->origin) from = goipm_grid->origin;
  for (int writes = 0; writes < 2; writes++) add(&early.sums[GOIPM_COLUMN_READ + writes], take(&early.undated[writes]));
  for (int column = 0; column < GOIPM_COLUMN_MEMORY; column++)
    goipm_grid_spread(column, from, to, take(&early.sums[column]));
  goipm_grid_unlock();
}

/* When the window opens anew. A thread that is counting just now may carry a little over. */
static void empty_lanes(void) {
  for (size_t i = 0; i < sizeof sections / sizeof *sections; i++) {
    struct goipm_lane *section = __atomic_load_n(&sections[i], __ATOMIC_ACQUIRE);
    for (struct goipm_lane *lane = section; section && lane < section + IN_A_SECTION; lane++) {
      lane->from = lane->to = 0;
      for (int column = 0; column < GOIPM_COLUMN_MEMORY; column++) take(&lane->sums[column]);
      for (int writes = 0; writes < 2; writes++) take(&lane->undated[writes]);
    }
  }
}

/* The core has made the grid, unless the module is off or MPI_Init has yet to return. */
static void open_window(void) {
  if (goipm_grid) empty_lanes();
  struct goipm_section *section;
  for (size_t i = 0; !goipm_grid && (section = goipm_state_section(i)); i++) {
    struct goipm_grid *grid = (void *)(section + 1);
    if (section->kind == GOIPM_GRID_PROCESS && grid->unit) __atomic_store_n(&goipm_grid, grid, __ATOMIC_RELEASE);
  }
  if (!goipm_grid) return;
  bool with_mpi = goipm_header->flags & GOIPM_FLAG_MPI;
  if (!with_mpi && goipm_header->modules & GOIPM_MODULE_IO) add_early();
  uint64_t now = with_mpi ? goipm_header->opened : goipm_ticks(); /* MPI_Init has yet to return */
  goipm_read_memory(now);
  __atomic_store_n(&goipm_grid->due, goipm_grid_edges(now).to, __ATOMIC_RELAXED);
}

static void close_window(void) {
  if (goipm_grid) goipm_read_memory(goipm_ticks());
}

GOIPM_INTERPOSER(.open = open_window, .close = close_window);
