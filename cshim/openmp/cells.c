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

static struct goipm_omp_book *books[GOIPM_MAX_THREADS];
static uint32_t sections;

struct goipm_omp_book *goipm_omp_book(uint32_t slot) {
  if (books[slot]) return books[slot];
  struct goipm_omp_book *book = malloc(sizeof *book);
  struct goipm_omp_cell **index = calloc(FIRST_INDEX, sizeof *index);
  if (!book || !index) {
    free(book);
    free(index);
    return NULL;
  }
  *book = (struct goipm_omp_book){.index = index, .mask = FIRST_INDEX - 1, .slot = slot};
  return books[slot] = book;
}

GOIPM_INLINE struct goipm_omp_cell **place(const struct goipm_omp_book *book, const struct goipm_omp_setting *setting,
                                           uint32_t number, uint32_t size) {
  uint64_t mixed = setting->site + 3 * setting->within + ((uint64_t)setting->region << 20) + (size << 10) + number;
  for (uint32_t i = (uint32_t)(mixed * 0x9e3779b97f4a7c15 >> 40);; i++) {
    struct goipm_omp_cell **at = &book->index[i & book->mask], *cell = *at;
    if (!cell || (cell->number == number && cell->size == size && goipm_omp_same(&cell->setting, setting))) {
      return at;
    }
  }
}

static bool widen_index(struct goipm_omp_book *book) {
  struct goipm_omp_cell **old = book->index, **wider = calloc(2 * ((size_t)book->mask + 1), sizeof *wider);
  if (!wider) return false;
  uint32_t old_mask = book->mask;
  book->index = wider;
  book->mask = 2 * old_mask + 1;
  for (uint32_t i = 0; i <= old_mask; i++) {
    if (old[i]) *place(book, &old[i]->setting, old[i]->number, old[i]->size) = old[i];
  }
  free(old);
  return true;
}

static bool add_section(struct goipm_omp_book *book) {
  size_t cells = ((book->count ? LATER_SECTION : FIRST_SECTION) - sizeof(struct goipm_section)) / sizeof *book->free;
  struct goipm_omp_cell *first =
      goipm_state_add(GOIPM_OMP_CELLS, __atomic_fetch_add(&sections, 1, __ATOMIC_RELAXED), cells * sizeof *first);
  if (!first) return false;
  book->free = first;
  book->end = first + cells;
  return true;
}

static __attribute__((noinline)) struct goipm_omp_cell *add(struct goipm_omp_book *book,
                                                            struct goipm_omp_setting setting, uint32_t number,
                                                            uint32_t size) {
  if (book->count >= NAMED_CELLS) {
    setting.site = setting.within = setting.region = 0;
    struct goipm_omp_cell *folded = *place(book, &setting, number, size);
    if (folded) return folded;
  }
  int error = errno;
  bool room = book->count < MOST_CELLS && (2 * book->count < book->mask || widen_index(book)) &&
              (book->free != book->end || add_section(book));
  errno = error;
  if (!room) return NULL;
  struct goipm_omp_cell *cell = book->free++;
  cell->setting = setting;
  cell->number = number;
  cell->slot = book->slot;
  __atomic_store_n(&cell->size, size, __ATOMIC_RELEASE);
  book->count++;
  return *place(book, &setting, number, size) = cell;
}

struct goipm_omp_cell *goipm_omp_cell(struct goipm_omp_book *book, const struct goipm_omp_setting *setting,
                                      uint32_t number, uint32_t size) {
  struct goipm_omp_cell *cell = *place(book, setting, number, size);
  return goipm_likely(cell) ? cell : add(book, *setting, number, size);
}
