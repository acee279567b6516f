/* Reads a thread's counters at the border of an MPI call. Entering Go would wake its monitor thread, so the readings
   wait in the state file, and modules/counters does the arithmetic when it next runs. */
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "goipm_core.h"
#include "goipm_counters.h"
#include "goipm_lanes.h"

enum {
  MOST_SAVED = 64, /* so a program with few calls has a reading at every border, and an exact split */
  BURST = 3,       /* readings in a row enclose one whole call and one whole computation, which gives their rates */
  PRICE = 1000,    /* a slow reading costs so many times its length, which keeps the overhead at a thousandth */
  DEAREST = 4,     /* but no more periods than this, since the thread may have been preempted in it */
};

static struct goipm_counters *counters_of(uint32_t slot) {
  static struct goipm_counters *known[GOIPM_MAX_THREADS];
  struct goipm_section *section;
  for (size_t i = 0; !known[slot] && (section = goipm_state_section(i)); i++) {
    if (section->kind == GOIPM_SECTION_COUNTERS && section->index == slot) known[slot] = (void *)(section + 1);
  }
  return known[slot];
}

/* System calls are made directly: libc's read is a cancellation point, and is interposed. */
static bool read_group(const struct goipm_counter_group *group, uint64_t *into) {
  uint64_t id;
  long size = (long)(group->words * sizeof *into);
  return syscall(SYS_ioctl, group->fd, PERF_EVENT_IOC_ID, &id) == 0 && id == group->id &&
         syscall(SYS_read, group->fd, into, size) == size;
}

static bool take_reading(const struct goipm_thread *thread, const struct goipm_counters *counters, uint64_t *reading) {
  reading[GOIPM_READING_BEGIN] = goipm_ticks();
  reading[GOIPM_READING_OTHER] = thread->mpi + thread->self;
  uint64_t *next = reading + GOIPM_READING_HEAD;
  bool good = true;
  for (uint32_t i = 0; good && i < counters->groups; i++) {
    good = read_group(&counters->group[i], next);
    next += counters->group[i].words;
  }
  struct rusage usage = {0};
  if (counters->switches) getrusage(RUSAGE_SELF, &usage);
  reading[counters->width - 1] = (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
  reading[GOIPM_READING_KIND] = good ? GOIPM_READING_OWN : GOIPM_READING_FAILED;
  reading[GOIPM_READING_END] = goipm_ticks();
  return good;
}

/* Pays for a reading, and returns when the next is due. */
static uint64_t pay(struct goipm_counters *counters, const uint64_t *reading) {
  uint64_t now = reading[GOIPM_READING_END], period = counters->period;
  uint64_t price = PRICE * (now - reading[GOIPM_READING_BEGIN]);
  price = price < period ? period : price < DEAREST * period ? price : DEAREST * period;
  if (counters->spent + MOST_SAVED * period < now) counters->spent = now - MOST_SAVED * period;
  counters->spent += price;
  return counters->spent <= now ? 0 : counters->spent + BURST * price;
}

static bool has_room(const struct goipm_counters *counters) {
  return counters->used + counters->width <= GOIPM_COUNTER_WORDS;
}

/* Leaves in thread->due when the next reading is. */
static void probe_counters(struct goipm_thread *thread) {
  struct goipm_counters *counters = counters_of(thread->slot);
  if (counters && __atomic_exchange_n(&counters->busy, 1, __ATOMIC_ACQUIRE)) return;
  bool needs_core = false;
  thread->due = UINT64_MAX;
  if (!counters) return;
  if (counters->width != 0 && has_room(counters)) {
    int saved = errno;
    uint64_t *reading = counters->words + counters->used;
    needs_core = !take_reading(thread, counters, reading);
    __atomic_store_n(&counters->used, counters->used + counters->width, __ATOMIC_RELEASE);
    thread->due = pay(counters, reading);
    needs_core |= !has_room(counters);
    errno = saved;
  }
  __atomic_store_n(&counters->busy, 0, __ATOMIC_RELEASE);
  if (needs_core) goipm_gate((struct goipm_message){.op = GOIPM_OP_MODULE, .thread = thread, .text = "counters"});
}

/* thread->due is the earlier of the counters' next reading and the next edge of an interval. The core asks for a
   reading by setting it to 0. */
void goipm_probe(struct goipm_thread *thread, bool after) {
  static __thread uint64_t reading_due __attribute__((tls_model("initial-exec"))) = UINT64_MAX;
  if (thread->due == 0 || thread->due >= reading_due || goipm_ticks() >= reading_due) {
    probe_counters(thread);
    reading_due = thread->due;
  }
  uint64_t edge = goipm_lane_probe(thread, after);
  thread->due = edge < reading_due ? edge : reading_due;
}
