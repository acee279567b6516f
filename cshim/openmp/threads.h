/* Counts the process's threads, to tell whether any computed where we could not see. */
#ifndef GOIPM_OPENMP_THREADS_H
#define GOIPM_OPENMP_THREADS_H

#include "goipm.h"
#include "goipm_openmp.h"

extern __attribute__((visibility("hidden"))) struct goipm_omp_census *goipm_omp_census;

GOIPM_INLINE void goipm_omp_note(enum goipm_omp_fact fact) {
  uint32_t *facts = &__atomic_load_n(&goipm_omp_census, __ATOMIC_ACQUIRE)->facts;
  if (goipm_unlikely(!(__atomic_load_n(facts, __ATOMIC_RELAXED) & fact)))
    __atomic_fetch_or(facts, fact, __ATOMIC_RELAXED);
}

/* The calling thread serves in a team, so its CPU time is accounted for from now on, or else from its start. */
void goipm_omp_add_worker(bool from_now);

/* A thread of the runtime has begun (1) or ended (-1) work of the program that lies in no region. */
void goipm_omp_count_aside(int threads);

/* The application has started a thread. */
void goipm_omp_thread_created(void);

void goipm_omp_threads_open(void);
void goipm_omp_threads_close(void);

#endif
