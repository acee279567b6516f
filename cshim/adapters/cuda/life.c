/* The adapter's start and end. CUDA's driver loads it in cuInit, by CUDA_INJECTION64_PATH. Before that CUPTI is not
   called, since some releases crash without a driver, and cuptiFinalize never is, since it races with other threads. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "adapter.h"
#include "goipm_hooks.h"
#include "goipm_nvidia.h"

enum { LONGEST_LINE = 512, FLUSH_PERIOD = 1 /* second */ };

static const char runtime[] = "CUDA";
static const char another_tool[] =
    "the program's own profiler uses CUPTI, which serves one tool at a time; run without it";

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static enum { ABSENT, RECORDING, FLUSHED } stage; /* while FLUSHED we still hold CUPTI */
static bool has_failed;                           /* CUPTI has shut itself down */
static pid_t process;
static void *subscriber;
static char outcome[LONGEST_LINE]; /* of the start: CUPTI's path, or why it is not used */

/* Runs a step of the life cycle as the profiler's own work, and not in a forked child. */
static void take_turn(void (*step)(void)) {
  if (process != getpid()) return;
  int saved = errno, cancellation;
  uintptr_t inside = goipm_local.inside;
  goipm_local.inside = UINTPTR_MAX;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  pthread_mutex_lock(&lock);
  if (__atomic_load_n(&has_failed, __ATOMIC_RELAXED)) stage = ABSENT;
  step();
  pthread_mutex_unlock(&lock);
  pthread_setcancelstate(cancellation, NULL);
  goipm_local.inside = inside;
  errno = saved;
}

/* ---- The end ---- */

/* The next tool must find none of our buffers and no kind of record switched on. */
static void leave(const char *reason) {
  if (stage == ABSENT) return;
  ignore_calls();
  stop_records();
  take_last_records();
  cupti.unsubscribe(subscriber);
  if (stage == RECORDING) goipm_gpu_off(runtime, reason);
  stage = ABSENT;
}

static void leave_to_the_program(void) { leave(another_tool); }

static void give_way(void) { take_turn(leave_to_the_program); }

/* Recording is not switched off, which might wait for a kernel that is still running. */
static void flush_last(void) {
  if (stage != RECORDING) return;
  stage = FLUSHED;
  ignore_calls();
  take_last_records();
}

/* At the window's end, or at exit if that is earlier: a program without MPI reports after CUDA has shut down. */
static void finish(void) { take_turn(flush_last); }

static void finish_at_exit(void *unused) {
  (void)unused;
  finish();
}

/* The shared C library does not export atexit. */
int __cxa_atexit(void (*function)(void *), void *argument, void *library);

/* ---- Meanwhile ---- */

static void on_event(void *user, uint32_t domain, uint32_t id, const void *data) {
  (void)user;
  if (goipm_likely(domain == DOMAIN_DRIVER || domain == DOMAIN_RUNTIME)) return on_call(domain, id, data);
  if (domain == DOMAIN_RESOURCE && id == CONTEXT_CREATED) note_context(((const struct resource_data *)data)->context);
  if (domain == DOMAIN_STATE && id == FATAL_ERROR && !__atomic_exchange_n(&has_failed, true, __ATOMIC_RELAXED)) {
    ignore_calls();
    goipm_gpu_off(runtime, "CUPTI has failed; use one that is as new as the GPU and the program's CUDA");
  }
}

static void flush_complete(void) {
  if (stage != RECORDING) return;
  cupti.flush(FLUSH_COMPLETE);
  if (has_too_many_buffers()) leave("CUPTI does not give its buffers back; use that of CUDA 12.9 or later");
}

/* CUPTI itself hands back only full buffers, which a job with long kernels would not see before its end. */
static void *flush_regularly(void *unused) {
  while (__atomic_load_n(&stage, __ATOMIC_RELAXED) == RECORDING) {
    sleep(FLUSH_PERIOD);
    take_turn(flush_complete);
  }
  return unused;
}

/* ---- The start ---- */

static bool refuse(int status, char *line, size_t size) {
  if (status == STATUS_HAS_SUBSCRIBER) {
    snprintf(line, size, "another tool, such as nsys or ncu, uses CUPTI, which serves one at a time; run without it");
  } else {
    snprintf(line, size,
             "CUPTI does not start (error %d); it needs a device, and a driver of its release or a later one", status);
  }
  return false;
}

static bool subscribe(char *line, size_t size) {
  if (!open_cupti(line, size)) return false;
  find_driver();
  goipm_cupti_guard(cupti.subscribe);
  int status = cupti.subscribe(&subscriber, on_event, NULL);
  if (status != STATUS_OK) return refuse(status, line, size);
  cupti.enable_callback(1, subscriber, DOMAIN_STATE, FATAL_ERROR); /* an older one lacks it */
  status = cupti.enable_callback(1, subscriber, DOMAIN_RESOURCE, CONTEXT_CREATED);
  if (status == STATUS_OK) status = watch_calls(subscriber) ? start_records() : STATUS_NOT_INITIALIZED;
  if (status == STATUS_OK) return true;
  ignore_calls();
  stop_records();
  cupti.unsubscribe(subscriber);
  return refuse(status, line, size);
}

/* The threads that CUPTI and we start here take none of the application's signals. */
static void start(void) {
  static const struct goipm_gpu_adapter adapter = {.runtime = runtime, .flush = finish};
  if (!goipm_cupti_claim(give_way)) return goipm_gpu_off(runtime, another_tool);
  sigset_t all, mask;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mask);
  if (subscribe(outcome, sizeof outcome)) {
    stage = RECORDING;
    goipm_debug("CUDA is recorded through %s", outcome);
    __cxa_atexit(finish_at_exit, NULL, NULL);
    goipm_gpu_thread(flush_regularly);
    goipm_gpu_attach(&adapter);
  } else {
    goipm_gpu_off(runtime, outcome);
  }
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

GOIPM_API int InitializeInjection(void) {
  if (goipm_adapter_may_act() &&
      __atomic_compare_exchange_n(&process, &(pid_t){0}, getpid(), false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
    take_turn(start);
  return 1;
}

/* ---- For goipm doctor ---- */

GOIPM_API goipm_adapter_check goipm_check_cuda;

enum goipm_verdict goipm_check_cuda(char *line, size_t size) {
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
  int (*init)(unsigned) = driver ? dlsym(driver, "cuInit") : NULL;
  int status = init ? init(0) : 0;
  if (!init || status != 0) {
    snprintf(line, size, init ? "no device that CUDA can use: cuInit fails with error %d" : "no NVIDIA driver", status);
    return GOIPM_ADAPTER_NOT_NEEDED;
  }
  if (!process) {
    snprintf(line, size, "the driver has not loaded the adapter; unset CUDA_INJECTION64_PATH");
    return GOIPM_ADAPTER_UNFIT;
  }
  snprintf(line, size, "%s", outcome);
  return stage == RECORDING ? GOIPM_ADAPTER_WORKS : GOIPM_ADAPTER_UNFIT;
}
