/* Stands between MPI and the application's error handlers. Once such a handler has returned, MPICH 5 reports success,
   as other MPIs do if the handler clears the code. The call has failed all the same, and has written no results. */
#include "handlers.h"

#include "goipm_mpi.h"

/* What follows the code is up to the MPI. None passes more than two arguments there, and all are words. */
typedef void handler(void *object, int *code, uintptr_t third, uintptr_t fourth);

// clang-format off
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define PLACES(X) \
  EIGHT(X, 00) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) EIGHT(X, 04) EIGHT(X, 05) EIGHT(X, 06) EIGHT(X, 07)
// clang-format on
enum { MOST_HANDLERS = 0100 };

static void *handlers[MOST_HANDLERS];

static __attribute__((noinline)) void run(void *object, int *code, uintptr_t third, uintptr_t fourth, int place) {
  struct goipm_thread *thread = goipm_local.thread;
  if (thread && code && goipm_local.inside && thread->used < GOIPM_BATCH) {
    goipm_local.raised = *code;
    goipm_local.raised_in = thread->events[thread->used].start;
  }
  ((void (*)(void *, int *, ...))__atomic_load_n(&handlers[place], __ATOMIC_ACQUIRE))(object, code, third, fourth);
}

/* MPI passes a handler nothing that would tell it from another, so each has a function of its own. */
#define STAND_IN(place) \
  static void stand_in_##place(void *o, int *code, uintptr_t a, uintptr_t b) { run(o, code, a, b, place); }
PLACES(STAND_IN)
#define ADDRESS(place) stand_in_##place,
static handler *const stand_ins[MOST_HANDLERS] = {PLACES(ADDRESS)};

void *goipm_watch_handler(void *function) {
  for (int place = 0; function && place < MOST_HANDLERS; place++) {
    void *known = NULL;
    if (function == (void *)stand_ins[place] || /* a Fortran binding has gone on to the C function */
        __atomic_compare_exchange_n(&handlers[place], &known, function, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) ||
        known == function)
      return (void *)stand_ins[place];
  }
  if (function)
    goipm_warn("the program has more than 64 error handlers; a call that fails under a later one may have wrong bytes");
  return function;
}

/* ---- Fortran's bindings make handlers without the C functions ---- */

typedef void maker(void *function, void *made, void *error);

enum { FIRST_MAKER = GOIPM_MPI_Comm_create_errhandler * GOIPM_FORMS };
static maker *makers[(GOIPM_MPI_Errhandler_create + 1) * GOIPM_FORMS - FIRST_MAKER];

static void make_in_fortran(void *function, void *made, void *error) {
  makers[goipm_local.binding_entry - FIRST_MAKER](goipm_header ? goipm_watch_handler(function) : function, made, error);
}

void *goipm_watch_fortran_handlers(unsigned entry, void *target) {
  if (!target || entry - FIRST_MAKER >= sizeof makers / sizeof *makers || entry % GOIPM_FORMS < GOIPM_FORM_FORTRAN ||
      !goipm_header || !(goipm_header->flags & GOIPM_FLAG_MPI_CALLED))
    return target;
  makers[entry - FIRST_MAKER] = (maker *)target;
  return (void *)make_in_fortran;
}
