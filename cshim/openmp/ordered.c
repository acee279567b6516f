/* The waits of ordered loops outside the ordered block, of which OMPT tells nothing. exports.S gives these functions
   their names. */
#include "account.h"
#include "binding.h"

#define CALLER __builtin_return_address(0)

GOIPM_INLINE void *real_entry(enum goipm_omp_entry entry, const void *caller) {
  return goipm_omp_entry(goipm_omp_runtime(caller), entry, caller);
}

/* Each takes at most three words and returns at most one. */
#define TURN(name, version)                                                       \
  void *goipm_##name(void *first, void *second, void *third) {                    \
    void *(*real)(void *, void *, void *) = real_entry(GOIPM_OMP_##name, CALLER); \
    enum goipm_omp_activity before = goipm_omp_wait(GOIPM_OMP_CRITICAL);          \
    void *result = real(first, second, third);                                    \
    goipm_omp_switch(before);                                                     \
    return result;                                                                \
  }

GOIPM_OMP_ORDERED_CHUNKS(TURN)
GOIPM_OMP_LLVM_ORDERED(TURN)

/* One is enough: no task runs during this wait. */
static __thread struct {
  uintptr_t kept;
  enum goipm_omp_activity before;
} doacross __attribute__((tls_model("initial-exec")));

#define DOACROSS(name)                                                                      \
  __attribute__((used)) void *goipm_omp_before_##name(const void *caller, uintptr_t kept) { \
    void *real = real_entry(GOIPM_OMP_##name, caller);                                      \
    doacross.kept = kept;                                                                   \
    doacross.before = goipm_omp_wait(GOIPM_OMP_CRITICAL);                                   \
    return real;                                                                            \
  }

DOACROSS(GOMP_doacross_wait)
DOACROSS(GOMP_doacross_ull_wait)

__attribute__((used)) uintptr_t goipm_omp_after_doacross(void) {
  goipm_omp_switch(doacross.before);
  return doacross.kept;
}
