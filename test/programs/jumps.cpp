// Callbacks that never return to MPI. Each case is a region, in which every rank then
// makes 3 barriers, writes once and runs one parallel region, all from deeper frames.
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "../../include/goipm_regions.h"

#define SELF MPI_COMM_SELF

static int word, file;
static sigjmp_buf escape;
static ucontext_t context;
static void (*on_error)();

static void handler(MPI_Comm *, int *, ...) { on_error(); }
static void fail() { MPI_Send(&word, 1, MPI_INT, 99, 0, SELF); }
static void jump() { longjmp(escape, 1); }
static void toss() { throw 1; }

// Its frame is left as it was, so nothing on the stack shows that the call above it is gone.
static __attribute__((noipa)) void from_below(void (*function)(), size_t bytes) {
  void *volatile room = __builtin_alloca(bytes);
  function();
  room = room;
}

static void go_on() {
  if (write(file, "x", 1) != 1) _exit(1);
#pragma omp parallel num_threads(2)
  __atomic_fetch_add(&word, 0, __ATOMIC_RELAXED);
  for (int i = 0; i < 3; i++) MPI_Barrier(SELF);
}

static void jumps() {
  on_error = jump;
  if (!setjmp(escape)) from_below(fail, 1000);
}

static void jumps_from_afar() {
  on_error = [] { _longjmp(escape, 1); };
  if (!_setjmp(escape)) from_below(fail, 1 << 20);
}

static void throws() try {
  on_error = toss;
  from_below(fail, 1000);
} catch (int) {
}

// Some of these fill the thread's buffer.
static void often() {
  for (int i = 0; i < 2500; i++) jumps(), throws();
}

static void (*on_reduction)();

static void reduce(void (*callback)()) {
  MPI_Op op;
  int other = 0;
  on_reduction = callback;
  MPI_Op_create([](void *, void *, int *, MPI_Datatype *) { on_reduction(); }, 1, &op);
  MPI_Reduce_local(&other, &word, 1, MPI_INT, op);
}

// The signal comes in a callback, since MPI itself does not survive a jump from just anywhere.
static void times_out() {
  signal(SIGALRM, [](int) { siglongjmp(escape, 1); });
  if (!sigsetjmp(escape, 1))
    reduce([] {
      ualarm(100000, 0);
      for (;;) pause();
    });
}

static void reduction_throws() try {
  reduce([] { MPI_Barrier(SELF), toss(); });
} catch (int) {
}

// None of this leaves the reduction, so none of it counts.
static void stays_inside() {
  reduce([] {
    jumps();
    throws();
    go_on();
  });
}

static void switches_context() {
  static volatile bool back;
  on_error = [] { setcontext(&context); };
  getcontext(&context);
  if (!back) back = true, fail();
  from_below([] { MPI_Bcast(&word, 1, MPI_INT, 0, SELF); }, 4000);
}

static ucontext_t fiber;

// The fiber's call is neither part of the one that gave way, nor can it be timed beside that.
static void gives_way() {
  static char stack[256 << 10];
  getcontext(&fiber);
  fiber.uc_stack = {stack, 0, sizeof stack};
  fiber.uc_link = &context;
  makecontext(
      &fiber, [] { MPI_Barrier(SELF); }, 0);
  reduce([] { swapcontext(&context, &fiber); });
}

// The thread's destructors run after the call has been left.
static void thread_exits() {
  pthread_t thread;
  pthread_create(
      &thread, NULL,
      [](void *) -> void * {
        struct last_words {
          ~last_words() {
            from_below([] { MPI_Bcast(&word, 1, MPI_INT, 0, SELF); }, 100000);
          }
        } words;
        reduce([] { pthread_exit(NULL); });
        return NULL;
      },
      NULL);
  pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
  MPI_Errhandler errors;
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  sigprocmask(SIG_BLOCK, &alarm, NULL);  // for MPI's threads
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &word);
  sigprocmask(SIG_UNBLOCK, &alarm, NULL);
  file = open("data", O_WRONLY | O_CREAT, 0600);
  MPI_Comm_create_errhandler(handler, &errors);
  MPI_Comm_set_errhandler(SELF, errors);
#define CASE(name)           \
  goipm_region_enter(#name); \
  name();                    \
  from_below(go_on, 100000); \
  goipm_region_exit(#name)
  CASE(times_out);
  CASE(jumps);
  CASE(jumps_from_afar);
  CASE(throws);
  CASE(often);
  CASE(reduction_throws);
  CASE(stays_inside);
  CASE(gives_way);
  CASE(thread_exits);
#ifdef __x86_64__
  CASE(switches_context);
#endif
  MPI_Finalize();
}
