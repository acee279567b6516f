/* Counts the process's threads, to tell whether any computed where we could not see. */
#ifndef GOIPM_OPENMP_CENSUS_H
#define GOIPM_OPENMP_CENSUS_H

#include "goipm.h"
#include "goipm_openmp.h"

void goipm_omp_note(enum goipm_omp_fact fact);

/* The calling thread serves in a team, so its CPU time is accounted for from now on. */
void goipm_omp_enlist(void);

/* The application has started a thread. */
void goipm_openmp_thread_created(const void *routine);

void goipm_omp_census_open(void);
void goipm_omp_census_close(void);

#endif
