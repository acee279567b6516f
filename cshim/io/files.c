/* The table of files. When it is full, the least busy file that is no longer in use makes room. */
#include "io.h"

#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
  RECENT = GOIPM_IO_FILES / 4, /* so many of the last files opened are likely to be opened again */
  SEEN_BITS = 1 << 20,
};

static struct {
  uint64_t hashes[GOIPM_IO_FILES]; /* 0 for a free place */
  uint64_t opened[GOIPM_IO_FILES]; /* when last, in admissions */
  uint64_t admissions;
  uint8_t seen[SEEN_BITS / 8]; /* a Bloom filter of all files so far */
} table;

static bool locked;

void goipm_io_clear_files(void) {
  if (table.admissions) memset(&table, 0, sizeof table);
  __atomic_clear(&locked, __ATOMIC_RELEASE); /* a fork may have left its holder behind */
}

/* FNV-1a, with its high bits mixed down. */
static uint64_t hash_path(const char *path, uint64_t salt) {
  uint64_t hash = 0xcbf29ce484222325 ^ salt;
  while (*path) hash = (hash ^ (uint8_t)*path++) * 0x100000001b3;
  hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
  return hash | 1;
}

/* Returns the ID of a file that is in the table, or else 0. */
static uint32_t find(struct goipm_io_state *state, uint64_t hash) {
  for (int place = 0; place < GOIPM_IO_FILES; place++) {
    if (__atomic_load_n(&table.hashes[place], __ATOMIC_ACQUIRE) != hash) continue;
    table.opened[place] = table.admissions;
    return state->files[place].id;
  }
  return 0;
}

/* Records a file, and says whether it may have been recorded before. */
static bool seen_before(uint64_t hash) {
  bool seen = true;
  for (int shift = 4; shift < 64; shift += 20) {
    uint32_t bit = (hash >> shift) % SEEN_BITS;
    seen &= table.seen[bit / 8] >> bit % 8 & 1;
    table.seen[bit / 8] |= 1 << bit % 8;
  }
  return seen;
}

/* A byte weighs as much as a tick, so that a large file stays even if a cache made it quick. */
static uint64_t weight(const struct goipm_io_tally *tally) { return tally->ticks + tally->bytes; }

static uint64_t busyness(const struct goipm_io_file *file) {
  uint64_t sum = 0;
  for (int use = 0; use < GOIPM_IO_USES; use++) sum += weight(&file->uses[use]);
  return sum;
}

/* Returns a free place, or that of the file to fold, or -1 if all are in use. */
static int choose_place(struct goipm_io_state *state) {
  if (table.admissions < GOIPM_IO_FILES) return table.admissions;

  static const uint64_t in_use = UINT64_MAX;
  static uint64_t weights[GOIPM_IO_FILES]; /* under the lock, and off a signal's stack */
  for (int place = 0; place < GOIPM_IO_FILES; place++) weights[place] = busyness(&state->files[place]);
  for (unsigned buffer = 0; buffer < goipm_io_buffers_taken && buffer < GOIPM_IO_LANES; buffer++) {
    for (int i = 0; i < GOIPM_IO_PENDING; i++) {
      struct goipm_io_entry pending = state->lanes[buffer].pending[i];
      int place = pending.file % GOIPM_IO_FILES;
      if (state->files[place].id == pending.file) weights[place] += weight(&pending.tally);
    }
  }
  for (unsigned fd = 0; fd < goipm_io_descriptors_end; fd++) {
    uint32_t file = goipm_io_descriptors[fd];
    if (file >= GOIPM_IO_FILES) weights[file % GOIPM_IO_FILES] = in_use;
  }

  int lightest = -1;
  for (int place = 0; place < GOIPM_IO_FILES; place++) {
    if (weights[place] == in_use || table.admissions - table.opened[place] < RECENT) continue;
    if (lightest < 0 || weights[place] < weights[lightest]) lightest = place;
  }
  return lightest;
}

static uint64_t take(uint64_t *number) { return __atomic_exchange_n(number, 0, __ATOMIC_RELAXED); }

static void fold(struct goipm_io_state *state, struct goipm_io_file *file) {
  __atomic_store_n(&file->id, 0, __ATOMIC_RELAXED);
  for (int use = 0; use < GOIPM_IO_USES; use++) {
    struct goipm_io_tally *tally = &file->uses[use];
    goipm_io_add(&state->others[use],
                 (struct goipm_io_tally){take(&tally->count), take(&tally->bytes), take(&tally->ticks)});
  }
}

static uint32_t insert(struct goipm_io_state *state, const char *path, uint64_t hash) {
  int place = choose_place(state);
  bool seen = seen_before(hash) && table.admissions >= GOIPM_IO_FILES;
  state->distinct += !seen;
  uint64_t serial = ++table.admissions;
  if (place < 0) return GOIPM_IO_OTHER_FILES;

  struct goipm_io_file *file = &state->files[place];
  __atomic_store_n(&table.hashes[place], 0, __ATOMIC_RELAXED);
  fold(state, file);
  memcpy(file->path, path, strlen(path) + 1);
  file->partial = seen;
  uint32_t id = (serial % (UINT32_MAX / GOIPM_IO_FILES) + 1) * GOIPM_IO_FILES + place;
  __atomic_store_n(&file->id, id, __ATOMIC_RELEASE);
  table.opened[place] = serial;
  __atomic_store_n(&table.hashes[place], hash, __ATOMIC_RELEASE);
  return id;
}

uint32_t goipm_io_admit(struct goipm_io_state *state, const char *path, uint64_t salt) {
  uint64_t hash = hash_path(path, salt);
  uint32_t id = find(state, hash);
  if (id) return id;

  /* No handler may run while the lock is held. pthread_sigmask would leave cancellation's signal open. */
  uint64_t all = UINT64_MAX, before;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
  while (__atomic_test_and_set(&locked, __ATOMIC_ACQUIRE)) sched_yield();
  id = find(state, hash);
  if (!id) id = insert(state, path, hash);
  __atomic_clear(&locked, __ATOMIC_RELEASE);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof all);
  return id;
}
