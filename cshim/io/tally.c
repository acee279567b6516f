/* Counts calls. A run of like calls adds up in the thread's own buffer, and reaches the shared tables when another
   kind takes its place there. */
#include "io.h"

#include "../gpu/files.h"
#include "goipm_borders.h"
#include "goipm_lanes.h"

enum { PROBES = 64, LOW_BITS = (1 << GOIPM_IO_KEY_SIZE) - 1 };

unsigned goipm_io_buffers_taken;

void goipm_io_add(struct goipm_io_tally *sum, struct goipm_io_tally more) {
  __atomic_fetch_add(&sum->count, more.count, __ATOMIC_RELAXED);
  __atomic_fetch_add(&sum->bytes, more.bytes, __ATOMIC_RELAXED);
  __atomic_fetch_add(&sum->ticks, more.ticks, __ATOMIC_RELAXED);
}

/* Maps a number to one below limit. */
GOIPM_INLINE uint32_t spread(uint32_t number, uint32_t limit) { return (uint64_t)(number * 0x9e3779b1u) * limit >> 32; }

static struct goipm_io_tally *tally_of_key(struct goipm_io_state *state, uint32_t key) {
  for (uint32_t probe = 0; probe < PROBES; probe++) {
    struct goipm_io_entry *entry = &state->entries[(spread(key, GOIPM_IO_ENTRIES) + probe) % GOIPM_IO_ENTRIES];
    uint32_t found = __atomic_load_n(&entry->key, __ATOMIC_RELAXED);
    if (!found && __atomic_compare_exchange_n(&entry->key, &found, key, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
      return &entry->tally;
    }
    if (found == key) return &entry->tally;
  }
  return &state->overflow[key & LOW_BITS];
}

static __attribute__((noinline)) void share(struct goipm_io_state *state, struct goipm_io_entry entry) {
  goipm_io_add(tally_of_key(state, entry.key), entry.tally);
  if (entry.file == GOIPM_IO_NO_FILE) return;
  struct goipm_io_file *file = &state->files[entry.file % GOIPM_IO_FILES];
  struct goipm_io_tally *uses = __atomic_load_n(&file->id, __ATOMIC_RELAXED) == entry.file ? file->uses : state->others;
  goipm_io_add(&uses[(entry.key & ((1 << GOIPM_IO_KEY_MAIN) - 1)) >> GOIPM_IO_KEY_USE], entry.tally);
}

GOIPM_INLINE uint32_t make_key(enum io_call call, enum goipm_io_use use, uint64_t bytes) {
  uint32_t size = bytes < 2 ? bytes : 65u - __builtin_clzll(bytes - 1);
  uint32_t region = goipm_local.thread ? *goipm_local.region : goipm_region_table.followed;
  return call | use << GOIPM_IO_KEY_USE | (&goipm_io_local == goipm_io_window.main) << GOIPM_IO_KEY_MAIN |
         size << GOIPM_IO_KEY_SIZE | region << GOIPM_IO_KEY_REGION;
}

static __attribute__((noinline)) void take_buffer(void) {
  unsigned buffer = __atomic_fetch_add(&goipm_io_buffers_taken, 1, __ATOMIC_RELAXED);
  goipm_io_local.buffer = 1 + (buffer < GOIPM_IO_LANES ? buffer : GOIPM_IO_LANES);
}

void goipm_io_count(uint32_t file, enum io_call call, enum goipm_io_use use, uint64_t bytes, uint64_t start,
                    uint64_t end) {
  struct goipm_io_state *state = io_state();
  if (!state) return;
  uint64_t ticks = end > start ? end - start : 0; /* the thread may have moved to a core whose counter lags */
  struct goipm_io_entry entry = {make_key(call, use, bytes), file, {1, bytes, ticks}};
  struct io_local *local = &goipm_io_local;
  if (goipm_unlikely(!local->buffer)) take_buffer();
  goipm_lane_file((struct goipm_file_call){ticks, end, bytes, use == GOIPM_IO_WRITES, local == goipm_io_window.main},
                  local->buffer);
  if (goipm_unlikely(goipm_gpu_queue) && ticks) goipm_gpu_file_call(start, end);
  if (goipm_unlikely(local->busy || local->buffer > GOIPM_IO_LANES)) return share(state, entry);

  local->busy = true;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  struct goipm_io_entry *pending =
      &state->lanes[local->buffer - 1].pending[spread(entry.key + file * 31, GOIPM_IO_PENDING)];
  if (goipm_likely(pending->key == entry.key && pending->file == file)) {
    pending->tally.count++;
    pending->tally.bytes += bytes;
    pending->tally.ticks += ticks;
  } else {
    struct goipm_io_entry earlier = *pending;
    *pending = entry;
    if (earlier.key) share(state, earlier);
  }
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  local->busy = false;
}
