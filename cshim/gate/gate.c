/* The one way into Go. docs/architecture.md lists the hazard that each step here answers. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "boot.h"
#include "goipm_pages.h"

/* What the application had when the thread went into Go. */
struct visit {
  uint64_t mask, floating_point;
  uintptr_t inside;
  sigset_t pending;
  int error, cancellation;
  bool rare;
};

static struct goipm_core *core;
static __thread __attribute__((tls_model("initial-exec"))) struct {
  struct visit *visit;
  bool known; /* to Go, which gives a thread a signal stack when it first sees it */
} current;

#if defined(__x86_64__)
static uint64_t mask_traps(void) {
  uint32_t theirs = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(0x1f80);
  return theirs;
}

static void restore_traps(uint64_t theirs) { __builtin_ia32_ldmxcsr((uint32_t)theirs); }
#else
static uint64_t mask_traps(void) {
  uint64_t control, status;
  __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr\n\tmsr fpcr, xzr" : "=&r"(control), "=&r"(status));
  return control << 32 | (uint32_t)status;
}

static void restore_traps(uint64_t theirs) {
  __asm__ volatile("msr fpcr, %0\n\tmsr fpsr, %1" : : "r"(theirs >> 32), "r"(theirs & UINT32_MAX));
}
#endif

#define BIT(signal) (UINT64_C(1) << ((signal)-1))

/* The system call itself, since libc's would let its own signals land on a goroutine's small stack. */
static void set_mask(uint64_t mask, uint64_t *old) {
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, old, sizeof mask);
}

static void shield(struct visit *visit) {
  set_mask(~(BIT(SIGSEGV) | BIT(SIGBUS) | BIT(SIGFPE) | BIT(SIGILL) | BIT(SIGTRAP) | BIT(SIGSYS)), &visit->mask);
  if (!visit->rare) return;
  sigpending(&visit->pending);
  goipm_lend_faults(core);
}

static void unshield(struct visit *visit) {
  if (visit->rare) {
    goipm_reclaim_faults();
    goipm_retract_signals(&visit->pending);
  }
  set_mask(visit->mask, NULL);
}

static void arrive(struct visit *visit, bool rare) {
  visit->error = errno;
  visit->inside = goipm_local.inside;
  visit->rare = rare;
  goipm_local.inside = UINTPTR_MAX;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &visit->cancellation);
  visit->floating_point = mask_traps();
  shield(visit);
  current.visit = visit;
}

static void leave(struct visit *visit) {
  current.visit = NULL;
  restore_traps(visit->floating_point);
  unshield(visit);
  pthread_setcancelstate(visit->cancellation, NULL);
  goipm_local.inside = visit->inside;
  errno = visit->error;
}

static int64_t enter(struct goipm_message *message) {
  if (goipm_likely(current.known)) return core->enter(message);
  stack_t theirs;
  sigaltstack(NULL, &theirs);
  int64_t answer = core->enter(message);
  sigaltstack(&theirs, NULL);
  current.known = true;
  return answer;
}

int64_t goipm_gate(struct goipm_message message) {
  if (!core || current.visit) return -1;
  struct visit visit;
  uint64_t start = goipm_ticks();
  arrive(&visit, message.op == GOIPM_OP_OPEN || message.op == GOIPM_OP_CLOSE || message.op == GOIPM_OP_FINISH);
  int64_t answer = enter(&message);
  if (message.op == GOIPM_OP_OPEN && *message.text) goipm_shed_pages(core);
  leave(&visit);
  if (goipm_local.thread) goipm_local.thread->self += goipm_ticks() - start;
  return answer;
}

void goipm_gate_pause(void) {
  if (current.visit) unshield(current.visit);
}

void goipm_gate_resume(void) {
  if (current.visit) shield(current.visit);
}

void goipm_gate_shed(void) {
  if (core) goipm_shed_pages(core);
}

/* Go keeps these pointers. A user's GODEBUG or GOMEMLIMIT is meant for other programs, and a bad one is fatal. */
static char **private_arguments(void) {
  static char zone[256];
  static char *arguments[] = {
      "goipm",
      NULL,
      "GOMAXPROCS=3",
      "GOGC=50",
      "GOMEMLIMIT=128MiB",
      "GODEBUG=asyncpreemptoff=1,containermaxprocs=0,updatemaxprocs=0,memprofilerate=0,gcshrinkstackoff=1",
      zone,
      NULL,
      NULL,
      NULL};
  const char *theirs = getenv("TZ");
  snprintf(zone, sizeof zone, "TZ=%s", theirs ? theirs : "/etc/localtime");
  return arguments;
}

bool goipm_gate_open(bool before_mpi) {
  void *library = goipm_open_part("core.so");
  struct goipm_core *found = library ? dlsym(library, "goipm_core") : NULL;
  if (!found) return false;
  core = found;
  goipm_divide_pages(core);

  struct visit visit;
  struct rlimit files;
  arrive(&visit, true); /* Go's threads inherit the mask, and so never take a signal that the application waits for */
  bool started = goipm_provide_for(core);
  if (started) {
    bool limited = getrlimit(RLIMIT_NOFILE, &files) == 0;
    core->boot(private_arguments());
    /* This waits until Go has started, which raises the limit. */
    started = enter(&(struct goipm_message){.op = GOIPM_OP_START, .value = before_mpi, .data = environ}) == 0;
    if (limited) setrlimit(RLIMIT_NOFILE, &files);
    goipm_shed_pages(core);
  }
  leave(&visit);
  if (!started) core = NULL;
  return started;
}

void goipm_gate_reserve(size_t size) {
  if (core) core->take_more_memory(size);
}

void goipm_gate_close(void) { core = NULL; }

void goipm_warn(const char *text) { goipm_gate((struct goipm_message){.op = GOIPM_OP_WARN, .text = text}); }

uint64_t goipm_name_site(const char *function, const char *file, int line) {
  int64_t site =
      goipm_gate((struct goipm_message){.op = GOIPM_OP_NAME_SITE, .text = function, .data = file, .value = line});
  return site > 0 ? site : 0;
}
