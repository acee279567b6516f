/* The calls that GCC 17 makes. With -DRUNTIME this stands in for that release's additions to libgomp, and with
   -DWITHOUT too, for a libgomp that has the version and not the barriers. */
#include <stdbool.h>

enum { OF_REGION, OF_WORKSHARING, OF_DIRECTIVE };

void GOMP_barrier_ext(int kind), GOMP_reduction_start(void), GOMP_reduction_end(void);
bool GOMP_barrier_cancel_ext(int kind);

#ifdef RUNTIME
#include <pthread.h>
#include <stdlib.h>

void GOMP_barrier(void);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void GOMP_reduction_start(void) { pthread_mutex_lock(&lock); }
void GOMP_reduction_end(void) { pthread_mutex_unlock(&lock); }

#ifndef WITHOUT
static pthread_barrier_t both;

__attribute__((constructor)) static void start(void) { pthread_barrier_init(&both, NULL, 2); }

/* One waits where no other entry point sees it, and the other by way of the older one. */
void GOMP_barrier_ext(int kind) {
  if (kind < OF_REGION || kind > OF_DIRECTIVE) abort();
  pthread_barrier_wait(&both);
}

bool GOMP_barrier_cancel_ext(int kind) {
  GOMP_barrier();
  return kind == OF_DIRECTIVE;
}
#endif

#else
#include "omp_work.h"

int main(void) {
  int cancelled = 0;
  begin("new calls", 2);
#pragma omp parallel num_threads(2) /* new calls */
  {
    int me = omp_get_thread_num();
    for (int kind = OF_REGION; kind <= OF_DIRECTIVE; kind++) {
      spends(kind == OF_DIRECTIVE ? EXPLICIT : IMPLICIT);
      work(me);
      GOMP_barrier_ext(kind);
      work(!me);
      if (GOMP_barrier_cancel_ext(kind) && me == 0) cancelled |= 1 << kind;
    }
    spends(CRITICAL);
    GOMP_reduction_start();
    work(1);
    GOMP_reduction_end();
    spends(IMPLICIT);
  }
  end();
  printf("%d\n", cancelled);
}
#endif
