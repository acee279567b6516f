/* What the file interposers share.

   They run in every process, in signal handlers and before any constructor. So they never allocate or enter Go,
   and leave errno alone. They hold nothing across the real call, which may be cancelled or jumped out of. */
#ifndef GOIPM_IO_INTERNAL_H
#define GOIPM_IO_INTERNAL_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <sys/types.h>

#include "calls.h"
#include "goipm_base.h"
#include "goipm_io.h"

#pragma GCC visibility push(hidden)

/* ---- The real functions (real.c) ---- */

struct io_real {
  const char *name;
  void *address;
};

void *goipm_io_resolve(struct io_real *real);

/* Starts the definition of an interposer. The assembler name keeps it apart from what libc's headers make of the
   symbol: they rename, inline and fortify. */
#define INTERPOSER(type, symbol, ...)                               \
  GOIPM_API type interposed_##symbol(__VA_ARGS__) __asm__(#symbol); \
  type interposed_##symbol(__VA_ARGS__)

/* The same for one that calls REAL(symbol). The address is looked up at load, since dlsym is not for handlers. */
#define FORWARDER(type, symbol, ...)                                                                      \
  static struct io_real real_##symbol __attribute__((used, section("goipm_io_reals"))) = {#symbol, NULL}; \
  INTERPOSER(type, symbol, __VA_ARGS__)

GOIPM_INLINE void *io_address(struct io_real *real) {
  void *address = __atomic_load_n(&real->address, __ATOMIC_RELAXED);
  return goipm_likely(address) ? address : goipm_io_resolve(real);
}

#define REAL(symbol) ((__typeof__(&interposed_##symbol))io_address(&real_##symbol))

/* ---- The window (window.c) ---- */

struct io_local {
  uint16_t buffer; /* its number plus one */
  bool busy;       /* the buffer is being changed, so a signal handler must keep off it */
};

extern __thread struct io_local goipm_io_local __attribute__((tls_model("initial-exec")));

extern struct io_window {
  struct goipm_io_state *state; /* NULL while nothing is counted */
  struct io_local *main;
  pid_t pid;
  bool missed_a_file; /* one was opened before the counting began */
} goipm_io_window;

GOIPM_INLINE struct goipm_io_state *io_state(void) { return __atomic_load_n(&goipm_io_window.state, __ATOMIC_ACQUIRE); }

GOIPM_INLINE bool io_is_counting(void) { return io_state() && !goipm_local.inside && !goipm_local.helper; }

/* ---- Descriptors (descriptors.c) ---- */

enum { IO_DESCRIPTORS = 65536, IO_NOT_A_FILE = GOIPM_IO_OTHER_FILES + 1 };

/* Each is a file's ID, IO_NOT_A_FILE, or 0 if it has not been looked at. */
extern uint32_t goipm_io_descriptors[IO_DESCRIPTORS];
extern unsigned goipm_io_descriptors_end; /* all from here on are 0 */

/* Looks at a descriptor, and returns as io_file does. */
uint32_t goipm_io_classify(int fd);

void goipm_io_forget_range(unsigned first, unsigned last);

/* The ID of the file behind a descriptor, or 0 if a call on it is not to be counted. */
GOIPM_INLINE uint32_t io_file(int fd) {
  if (!io_is_counting() || fd < 0) return 0;
  uint32_t file = fd < IO_DESCRIPTORS ? __atomic_load_n(&goipm_io_descriptors[fd], __ATOMIC_RELAXED) : 0;
  if (goipm_unlikely(!file)) return goipm_io_classify(fd);
  return file == IO_NOT_A_FILE ? 0 : file;
}

/* Returns fd, whose number now stands for something else. */
GOIPM_INLINE int io_forget(int fd) {
  if ((unsigned)fd < __atomic_load_n(&goipm_io_descriptors_end, __ATOMIC_RELAXED)) {
    __atomic_store_n(&goipm_io_descriptors[fd], 0, __ATOMIC_RELAXED);
  }
  return fd;
}

/* ---- The table of files (files.c) ---- */

/* Returns the ID of a file, having made room for it if need be. salt tells apart paths that were cut. */
uint32_t goipm_io_admit(struct goipm_io_state *state, const char *path, uint64_t salt);

void goipm_io_clear_files(void);

/* ---- Counting (tally.c) ---- */

extern unsigned goipm_io_buffers_taken;

/* start and end are 0 for a call that was not timed. */
void goipm_io_count(uint32_t file, enum io_call call, enum goipm_io_use use, uint64_t bytes, uint64_t start,
                    uint64_t end);

void goipm_io_add(struct goipm_io_tally *sum, struct goipm_io_tally more);

/* A call in progress. */
struct io_timer {
  uint32_t file; /* as io_file returns it */
  uint64_t start;
};

GOIPM_INLINE struct io_timer io_time(uint32_t file) { return (struct io_timer){file, file ? goipm_ticks() : 0}; }

GOIPM_INLINE struct io_timer io_begin(int fd) { return io_time(io_file(fd)); }

/* bytes is negative if the call failed. */
GOIPM_INLINE void io_end(struct io_timer timer, enum io_call call, enum goipm_io_use use, int64_t bytes) {
  if (timer.file) goipm_io_count(timer.file, call, use, bytes > 0 ? bytes : 0, timer.start, goipm_ticks());
}

/* Around a call that opens path, which is NULL if the call makes up a name. */
GOIPM_INLINE struct io_timer io_begin_open(void) { return io_time(io_is_counting() ? GOIPM_IO_NO_FILE : 0); }
void goipm_io_end_open(struct io_timer timer, enum io_call call, const char *path, int fd);

/* Around a call that closes fd. */
struct io_timer goipm_io_begin_close(int fd);
GOIPM_INLINE void io_end_close(struct io_timer timer, enum io_call call, int fd) {
  io_end(timer, call, GOIPM_IO_MANAGES, 0);
  io_forget(fd);
}

#pragma GCC visibility pop

#endif
