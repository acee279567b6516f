/* CUPTI serves one tool at a time, and a program's own profiler, such as PyTorch's, starts long after our adapter.
   These are the functions with which one may begin. They make the adapter leave first. */
#include "../base/dynamic.h"
#include "goipm_nvidia.h"
#include "onward.h"

enum { CUPTI_NOT_INITIALIZED = 15 };

static void the_program(void) {}

/* What ends the hold of the tool that has CUPTI; NULL while nobody has. */
static void (*holder)(void);

bool goipm_cupti_claim(void (*give_way)(void)) {
  void (*nobody)(void) = NULL;
  return __atomic_compare_exchange_n(&holder, &nobody, give_way, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

static void hand_over(void) {
  void (*give_way)(void) = __atomic_exchange_n(&holder, the_program, __ATOMIC_SEQ_CST);
  if (give_way) give_way();
}

#define BEGINNINGS(X)                       \
  X(cuptiSubscribe)                         \
  X(cuptiSubscribe_v2)                      \
  X(cuptiActivityRegisterCallbacks)         \
  X(cuptiActivityRegisterCallbacks_v2)      \
  X(cuptiActivityRegisterTimestampCallback) \
  X(cuptiActivityEnable)                    \
  X(cuptiFinalize)

#define DEFINE(name)                                                              \
  static onward *real_##name;                                                     \
  static int own_##name(WORDS) {                                                  \
    onward *next = find_onward(&real_##name, #name, __builtin_return_address(0)); \
    hand_over();                                                                  \
    return next ? next(PASSED) : CUPTI_NOT_INITIALIZED;                           \
  }                                                                               \
  GOIPM_API onward name __attribute__((alias("own_" #name)));
BEGINNINGS(DEFINE)

/* dlsym on the library's handle reads the library's own table. */
static void divert(const struct dl_phdr_info *library, const char *name, onward **real, onward *own) {
  struct goipm_dynamic dynamic = goipm_read_dynamic(library->dlpi_addr, goipm_dynamic_section(library));
  ElfW(Sym) *symbol = (ElfW(Sym) *)goipm_definition(&dynamic, name, goipm_gnu_hash(name));
  if (!symbol || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC) return;
  __atomic_store_n(real, (onward *)(dynamic.bias + symbol->st_value), __ATOMIC_SEQ_CST);
  goipm_overwrite(library, &symbol->st_value, (uintptr_t)own - dynamic.bias);
}

void goipm_cupti_guard(const void *code) {
  struct dl_phdr_info library;
  if (!goipm_object_at(code, &library)) return;
#define DIVERT(name) divert(&library, #name, &real_##name, own_##name);
  BEGINNINGS(DIVERT)
}
