/* CUPTI serves one tool at a time, and a program's own profiler, such as PyTorch's, starts long after our adapter.
   These are the functions with which one may begin. They make the adapter leave first. */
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

#define TAKES_CUPTI(name)                                                  \
  GOIPM_API int name(WORDS) {                                              \
    static onward *kept;                                                   \
    onward *next = find_onward(&kept, #name, __builtin_return_address(0)); \
    hand_over();                                                           \
    return next ? next(a, b, c, d, e, f, g, h) : CUPTI_NOT_INITIALIZED;    \
  }

TAKES_CUPTI(cuptiSubscribe)
TAKES_CUPTI(cuptiSubscribe_v2)
TAKES_CUPTI(cuptiActivityRegisterCallbacks)
TAKES_CUPTI(cuptiActivityRegisterCallbacks_v2)
TAKES_CUPTI(cuptiActivityRegisterTimestampCallback)
TAKES_CUPTI(cuptiActivityEnable)
TAKES_CUPTI(cuptiFinalize)
