/* When file calls are counted, and where the counts go. */
#include "io.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

_Static_assert((int)IO_CALL_COUNT <= (int)GOIPM_IO_CALLS, "a key has no room for so many calls");

__thread struct io_local goipm_io_local __attribute__((tls_model("initial-exec")));
struct io_window goipm_io_window;

static struct goipm_io_state early; /* until the profiler runs; untouched, it takes no memory */
static struct goipm_io_state *section;

static void count_in(struct goipm_io_state *state) {
  __atomic_store_n(&goipm_io_window.state, state, __ATOMIC_RELEASE);
}

static void stop_counting(void) { count_in(NULL); }

static void forget_files(void) {
  goipm_io_forget_range(0, IO_DESCRIPTORS);
  goipm_io_clear_files();
}

static void adopt_process(void) {
  if (goipm_io_window.pid == getpid()) return;
  if (goipm_io_window.pid) { /* forked before the profiler had started */
    forget_files();
    goipm_io_window.missed_a_file = true;
  } else {
    pthread_atfork(NULL, NULL, stop_counting);
  }
  goipm_io_window.pid = getpid();
  goipm_io_window.main = &goipm_io_local;
}

/* No window opens before this library's load. */
__attribute__((constructor(190))) static void note_load(void) { goipm_io_window.missed_a_file = false; }

/* Counts in static memory until the profiler starts. */
static void expect(void) {
  if (goipm_io_window.pid || goipm_header) return;
  goipm_choose_clock();
  adopt_process();
  count_in(&early);
}

static void write_names(struct goipm_io_state *state) {
#define IO_CALL_NAME(name) #name,
  static const char names[][sizeof state->names[0] + 1] = {"", IO_CALLS(IO_CALL_NAME)};
  for (int call = 0; call < IO_CALL_COUNT; call++) memcpy(state->names[call], names[call], sizeof state->names[call]);
}

/* A call that another thread ends just now may be lost, or stay in part. Nothing worse can come of it. */
static void open_window(void) {
  bool counted = io_state() && (goipm_io_buffers_taken || goipm_io_descriptors_end);
  bool fresh = !section;
  stop_counting();
  if (!(goipm_header->modules & GOIPM_MODULE_IO)) return;
  if (fresh) section = goipm_state_add(GOIPM_SECTION_IO, 0, sizeof *section);
  if (!section) return goipm_warn("file I/O was not measured: there was no memory for its counts");

  adopt_process();
  if (goipm_header->flags & GOIPM_FLAG_MPI) {
    goipm_io_window.main = &goipm_io_local;
    if (counted) {
      if (!fresh) memset(section, 0, sizeof *section);
      forget_files();
    }
    section->late = false;
  } else if (fresh) {
    if (counted) *section = early;
    section->late = goipm_io_window.missed_a_file;
  }
  write_names(section);
  count_in(section);
}

GOIPM_INTERPOSER(.expect = expect, .open = open_window, .close = stop_counting);
