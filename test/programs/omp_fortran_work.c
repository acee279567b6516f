/* omp_work.h for omp_fortran.f90. */
#include "omp_work.h"

void fortran_begin_(void) { begin("fortran", 2); }
void fortran_end_(void) { end(); }
void work_(const int *units) { work(*units); }
void waits_at_barrier_(void) { spends(EXPLICIT); }
void waits_for_lock_(void) { spends(LOCK); }
void waits_for_end_(void) { spends(IMPLICIT); }
