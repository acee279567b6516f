/* The profiler's start and end in a process. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "goipm_base.h"
#include "goipm_core.h"
#include "goipm_counters.h"
#include "state.h"

/* Bytes of Go's heap, beyond what every process gets. */
enum {
  FOR_SAMPLES = 40 << 20, /* to make the log from a full table of stacks */
  FOR_A_RANK = 1024,      /* of the root's summary, with the collector's slack */
  FEW_RANKS = 1024,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static enum { UNTRIED, RUNNING, CLOSED, OVER } phase;
static struct goipm_header *header; /* unlike goipm_header, also while CLOSED */

struct turn {
  uintptr_t inside;
  int error;
};

static struct turn take_turn(void) {
  struct turn turn = {goipm_local.inside, errno};
  goipm_local.inside = UINTPTR_MAX;
  pthread_mutex_lock(&lock);
  return turn;
}

static void end_turn(struct turn turn) {
  pthread_mutex_unlock(&lock);
  goipm_local.inside = turn.inside;
  errno = turn.error;
}

/* Go's threads are gone, and the state is the parent's. */
static void in_child(void) {
  lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  phase = OVER;
  goipm_header = NULL;
  goipm_local.thread = NULL;
  goipm_gate_close();
  goipm_state_forget();
}

static void open_window(bool root, const char *library) {
  goipm_gate((struct goipm_message){.op = GOIPM_OP_OPEN, .thread = goipm_local.thread, .value = root, .text = library});
  GOIPM_TELL_INTERPOSERS(open);
}

static bool make_header(void) {
  header = goipm_state_add(GOIPM_SECTION_HEADER, 0, sizeof *header);
  if (!header) return false;
  struct timespec day;
  clock_gettime(CLOCK_REALTIME, &day);
  header->loaded = goipm_loaded();
  header->latest = goipm_now();
  header->epoch = day.tv_sec * INT64_C(1000000000) + day.tv_nsec - header->latest.nanos;
  header->pid = getpid();
  header->size = 1;
  if (syscall(SYS_getrandom, &header->cookie, sizeof header->cookie, GRND_NONBLOCK) < 0)
    header->cookie = header->latest.ticks;
  return true;
}

/* Unasked, the table of stacks is small. */
static bool is_sampling_asked_for(void) {
  const char *rate = getenv("IPM_SAMPLE"), *modules = getenv("IPM_MODULES");
  return rate && *rate ? strcmp(rate, "0") != 0 : modules && strcasestr(modules, "sampler");
}

static bool start(bool before_mpi) {
  if (!goipm_may_profile() || !goipm_limits_leave_room()) return false;
  goipm_choose_clock();
  uint64_t begun = goipm_ticks();
  goipm_counters_prepare();
  pthread_atfork(NULL, NULL, in_child);
  if (!make_header() || !goipm_gate_open(before_mpi)) {
    goipm_state_remove();
    return false;
  }
  if (header->modules & GOIPM_MODULE_SAMPLER && is_sampling_asked_for()) goipm_gate_reserve(FOR_SAMPLES);
  __atomic_store_n(&goipm_header, header, __ATOMIC_RELEASE);
  struct goipm_thread *thread = goipm_attach();
  if (!thread) {
    goipm_header = NULL;
    goipm_state_remove();
    return false;
  }
  header->main = thread->slot;
  header->latest = goipm_now();
  header->setup = header->latest.ticks - begun;
  header->opened = header->loaded.ticks + header->setup;
  if (before_mpi) header->flags |= GOIPM_FLAG_MPI_CALLED;
  open_window(true, "");
  goipm_debug("the core has started; time comes from %s, and the state is in %s",
              goipm_counter_is_steady ? "the tick counter" : "CLOCK_MONOTONIC",
              *goipm_state_path() ? goipm_state_path() : "memory");
  return true;
}

static bool start_once(bool before_mpi) {
  if (__atomic_load_n(&phase, __ATOMIC_ACQUIRE) == UNTRIED) {
    struct turn turn = take_turn();
    if (phase == UNTRIED) __atomic_store_n(&phase, start(before_mpi) ? RUNNING : OVER, __ATOMIC_RELEASE);
    end_turn(turn);
  }
  return goipm_header != NULL;
}

bool goipm_start(void) { return start_once(false); }

bool goipm_start_before_mpi(void) {
  if (!start_once(true)) return false;
  header->flags |= GOIPM_FLAG_MPI_CALLED;
  return true;
}

void goipm_open_mpi(int rank, int size, uint64_t cookie, bool root, const char *library) {
  struct turn turn = take_turn();
  if (phase == RUNNING && goipm_attach()) {
    header->rank = rank;
    header->size = size;
    header->cookie = cookie;
    header->main = goipm_local.thread->slot;
    header->flags |= GOIPM_FLAG_MPI;
    header->latest = goipm_now();
    header->opened = header->latest.ticks;
    if (root && size > FEW_RANKS) goipm_gate_reserve((size_t)size * FOR_A_RANK);
    open_window(root, library);
  }
  end_turn(turn);
}

static void close_window(void) {
  if (phase != RUNNING) return;
  struct goipm_thread *thread = goipm_attach();
  GOIPM_TELL_INTERPOSERS(close);
  header->latest = goipm_now();
  header->closed = header->latest.ticks;
  goipm_gate((struct goipm_message){.op = GOIPM_OP_CLOSE, .thread = thread});
  goipm_header = NULL;
  phase = CLOSED;
}

void goipm_close(void) {
  struct turn turn = take_turn();
  close_window();
  end_turn(turn);
}

void goipm_give_up(void) {
  struct turn turn = take_turn();
  close_window();
  if (phase == CLOSED) goipm_state_remove();
  __atomic_store_n(&phase, OVER, __ATOMIC_RELEASE);
  end_turn(turn);
}

void goipm_finish(const struct goipm_transport *transport) {
  struct turn turn = take_turn();
  close_window();
  if (phase == CLOSED) {
    phase = OVER;
    if (goipm_gate((struct goipm_message){.op = GOIPM_OP_FINISH, .data = transport}) == 1) goipm_state_remove();
  }
  end_turn(turn);
}
