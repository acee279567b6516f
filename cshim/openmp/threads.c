#include "threads.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

struct worker {
  struct worker *next, **link;
  clockid_t clock;
  int64_t base; /* its CPU time when it first served */
};

/* Threads and runtimes start before the profiler does, so the count begins here and moves to the state file. */
static struct goipm_omp_census early;
struct goipm_omp_census *goipm_omp_census = &early;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct worker *workers;
static int64_t of_ended_workers, stray_before;
static clockid_t main_clock;
static pthread_key_t key;
static bool has_key;

void goipm_omp_thread_created(void) {
  __atomic_fetch_add(&__atomic_load_n(&goipm_omp_census, __ATOMIC_ACQUIRE)->created, 1, __ATOMIC_RELAXED);
}

static int64_t cpu_time(clockid_t clock) {
  struct timespec time;
  return clock_gettime(clock, &time) == 0 ? (int64_t)time.tv_sec * 1000000000 + time.tv_nsec : 0;
}

static void remove_worker(void *value) {
  struct worker *worker = value;
  if (!goipm_header) return; /* in a forked child the lock may be held for good */
  pthread_mutex_lock(&lock);
  of_ended_workers += cpu_time(worker->clock) - worker->base;
  goipm_omp_census->ended++;
  *worker->link = worker->next;
  if (worker->next) worker->next->link = worker->link;
  pthread_mutex_unlock(&lock);
  free(worker);
}

void goipm_omp_add_worker(bool from_now) {
  pthread_mutex_lock(&lock);
  if (!has_key) has_key = pthread_key_create(&key, remove_worker) == 0;
  struct worker *worker = has_key ? malloc(sizeof *worker) : NULL;
  if (worker && pthread_getcpuclockid(pthread_self(), &worker->clock) == 0 && pthread_setspecific(key, worker) == 0) {
    worker->base = from_now ? cpu_time(worker->clock) : 0;
    worker->next = workers;
    worker->link = &workers;
    if (workers) workers->link = &worker->next;
    workers = worker;
    goipm_omp_census->workers++;
  } else {
    free(worker);
  }
  pthread_mutex_unlock(&lock);
}

/* The time of work in no region, up to the last change. */
static struct { int64_t running, since, time; } aside;

static int64_t aside_time(void) {
  int64_t now = cpu_time(CLOCK_MONOTONIC);
  aside.time += aside.running * (now - aside.since);
  aside.since = now;
  return aside.time;
}

void goipm_omp_count_aside(int threads) {
  if (!goipm_header) return; /* in a forked child the lock may be held for good */
  pthread_mutex_lock(&lock);
  aside_time();
  if (aside.running + threads >= 0) aside.running += threads; /* it may have begun before the profiler */
  pthread_mutex_unlock(&lock);
}

static int64_t stray(void) {
  int64_t time = cpu_time(CLOCK_PROCESS_CPUTIME_ID) - cpu_time(main_clock) - of_ended_workers + aside_time();
  for (struct worker *worker = workers; worker; worker = worker->next) time -= cpu_time(worker->clock) - worker->base;
  return time;
}

void goipm_omp_threads_open(void) {
  pthread_mutex_lock(&lock);
  struct goipm_omp_census *kept =
      goipm_omp_census == &early ? goipm_state_add(GOIPM_OMP_CENSUS, 0, sizeof early) : NULL;
  if (kept) {
    *kept = early;
    __atomic_store_n(&goipm_omp_census, kept, __ATOMIC_RELEASE);
  }
  pthread_getcpuclockid(pthread_self(), &main_clock);
  if (goipm_header->flags & GOIPM_FLAG_MPI) { /* without MPI the window began with the process */
    stray_before = stray();
    goipm_omp_census->ended = 0;
  }
  pthread_mutex_unlock(&lock);
}

void goipm_omp_threads_close(void) {
  pthread_mutex_lock(&lock);
  goipm_omp_census->stray = stray() - stray_before;
  goipm_omp_note(GOIPM_OMP_STRAY_KNOWN);
  pthread_mutex_unlock(&lock);
}
