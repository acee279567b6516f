/* Finds the OpenMP runtime that a piece of code would have called without us. A process may have several, each with
   local scope, and a call to the wrong one changes results. */
#ifndef GOIPM_OPENMP_BINDING_H
#define GOIPM_OPENMP_BINDING_H

#include "entries.h"
#include "goipm.h"

#define GOIPM_OMP_NUMBER(name, ...) GOIPM_OMP_##name,
enum goipm_omp_entry {
  GOIPM_OMP_ENTRIES(GOIPM_OMP_NUMBER) GOIPM_OMP_QUESTIONS(GOIPM_OMP_NUMBER) GOIPM_OMP_ENTRY_COUNT
};

struct goipm_omp_runtime {
  bool is_llvm; /* it reports through OMPT, so its GOMP_ calls are only passed on */
  void *entries[GOIPM_OMP_ENTRY_COUNT];
};

/* The runtime that the program was linked with, if any. It comes first in every object's scope. */
extern struct goipm_omp_runtime *goipm_omp_linked;

struct goipm_omp_runtime *goipm_omp_search(const void *code);
void *goipm_omp_missing(struct goipm_omp_runtime *runtime, enum goipm_omp_entry entry, const void *code);

struct goipm_omp_extent {
  uintptr_t start, end;
};

/* The shared library that code lies in; empty for the executable. */
struct goipm_omp_extent goipm_omp_library_of(const void *code);

/* After dlclose: the next object at the same address may use another runtime. */
void goipm_omp_forget_unloaded(void);

/* code is an outlined function or a return address. Never NULL. */
GOIPM_INLINE struct goipm_omp_runtime *goipm_omp_runtime(const void *code) {
  return goipm_likely(goipm_omp_linked) ? goipm_omp_linked : goipm_omp_search(code);
}

GOIPM_INLINE void *goipm_omp_entry(struct goipm_omp_runtime *runtime, enum goipm_omp_entry entry, const void *code) {
  void *function = __atomic_load_n(&runtime->entries[entry], __ATOMIC_RELAXED);
  return goipm_likely(function) ? function : goipm_omp_missing(runtime, entry, code);
}

#endif
