/* Finds and makes a thread's cells in the state file. */
#ifndef GOIPM_OPENMP_CELLS_H
#define GOIPM_OPENMP_CELLS_H

#include "goipm.h"
#include "goipm_openmp.h"

/* The cells of one thread slot. It passes to the slot's next thread, since libgomp starts new threads for every
   nested region. */
struct goipm_omp_table {
  struct goipm_omp_cell **index; /* open addressing, at most half full */
  uint32_t mask, count;
  struct goipm_omp_cell *free, *end;
  uint32_t slot;
  struct goipm_omp_team *outermost;
};

/* memcmp would load in one what was just stored in parts, which stalls. */
GOIPM_INLINE bool goipm_omp_same(const struct goipm_omp_setting *a, const struct goipm_omp_setting *b) {
  return !((a->site ^ b->site) | (a->within ^ b->within) | (a->outer ^ b->outer) | (a->level ^ b->level) |
           (a->foreign ^ b->foreign) | (a->region ^ b->region));
}

/* NULL without memory. */
struct goipm_omp_table *goipm_omp_table_of(uint32_t slot);

/* NULL without memory. Keeps errno. */
struct goipm_omp_cell *goipm_omp_cell(struct goipm_omp_table *table, const struct goipm_omp_setting *setting,
                                      uint32_t number, uint32_t size);

#endif
