#include "cells.h"

#include <errno.h>
#include <stdlib.h>

enum {
  FIRST_INDEX = 64,
  FIRST_SECTION = 4096,
  LATER_SECTION = 16384,
  NAMED_CELLS = 4096, /* after these, regions lose their names */
  MOST_CELLS = 8192,
};

static struct goipm_omp_table *tables[GOIPM_MAX_THREADS];
static uint32_t sections;

struct goipm_omp_table *goipm_omp_table_of(uint32_t slot) {
  if (tables[slot]) return tables[slot];
  struct goipm_omp_table *table = malloc(sizeof *table);
  struct goipm_omp_cell **index = calloc(FIRST_INDEX, sizeof *index);
  if (!table || !index) {
    free(table);
    free(index);
    return NULL;
  }
  *table = (struct goipm_omp_table){.index = index, .mask = FIRST_INDEX - 1, .slot = slot};
  return tables[slot] = table;
}

GOIPM_INLINE struct goipm_omp_cell **place(const struct goipm_omp_table *table, const struct goipm_omp_setting *setting,
                                           uint32_t number, uint32_t size) {
  uint64_t mixed = setting->site + 3 * setting->within + ((uint64_t)setting->region << 20) + (size << 10) + number;
  for (uint32_t i = (uint32_t)(mixed * 0x9e3779b97f4a7c15 >> 40);; i++) {
    struct goipm_omp_cell **at = &table->index[i & table->mask], *cell = *at;
    if (!cell || (cell->number == number && cell->size == size && goipm_omp_same(&cell->setting, setting))) {
      return at;
    }
  }
}

static bool widen_index(struct goipm_omp_table *table) {
  struct goipm_omp_cell **old = table->index, **wider = calloc(2 * ((size_t)table->mask + 1), sizeof *wider);
  if (!wider) return false;
  uint32_t old_mask = table->mask;
  table->index = wider;
  table->mask = 2 * old_mask + 1;
  for (uint32_t i = 0; i <= old_mask; i++) {
    if (old[i]) *place(table, &old[i]->setting, old[i]->number, old[i]->size) = old[i];
  }
  free(old);
  return true;
}

static bool add_section(struct goipm_omp_table *table) {
  size_t cells = ((table->count ? LATER_SECTION : FIRST_SECTION) - sizeof(struct goipm_section)) / sizeof *table->free;
  struct goipm_omp_cell *first =
      goipm_state_add(GOIPM_OMP_CELLS, __atomic_fetch_add(&sections, 1, __ATOMIC_RELAXED), cells * sizeof *first);
  if (!first) return false;
  table->free = first;
  table->end = first + cells;
  return true;
}

static __attribute__((noinline)) struct goipm_omp_cell *add(struct goipm_omp_table *table,
                                                            struct goipm_omp_setting setting, uint32_t number,
                                                            uint32_t size) {
  if (table->count >= NAMED_CELLS) {
    setting.site = setting.within = setting.region = 0;
    struct goipm_omp_cell *folded = *place(table, &setting, number, size);
    if (folded) return folded;
  }
  int error = errno;
  bool room = table->count < MOST_CELLS && (2 * table->count < table->mask || widen_index(table)) &&
              (table->free != table->end || add_section(table));
  errno = error;
  if (!room) return NULL;
  struct goipm_omp_cell *cell = table->free++;
  cell->setting = setting;
  cell->number = number;
  cell->slot = table->slot;
  __atomic_store_n(&cell->size, size, __ATOMIC_RELEASE);
  table->count++;
  return *place(table, &setting, number, size) = cell;
}

struct goipm_omp_cell *goipm_omp_cell(struct goipm_omp_table *table, const struct goipm_omp_setting *setting,
                                      uint32_t number, uint32_t size) {
  struct goipm_omp_cell *cell = *place(table, setting, number, size);
  return goipm_likely(cell) ? cell : add(table, *setting, number, size);
}
