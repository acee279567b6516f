/* The host's calls of CUDA's runtime and driver. They are chosen by name, so those of later releases are too. CUPTI
   does not stop for the others, such as cudaGetDevice, which are brief and many. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "adapter.h"

enum { UNWATCHED = -1 };

/* The first that matches decides. Names are without "cuda" or "cu", and without suffixes such as "_v2". */
static const struct rule {
  const char *pattern;
  int kind;
} rules[] = {
    {"*Node*", UNWATCHED}, /* they build a graph */
    {"*Get*", UNWATCHED},
    {"*Synchronize", GOIPM_GPU_WAIT},
    {"Memcpy*Async", GOIPM_GPU_LAUNCH},
    {"Memcpy*", GOIPM_GPU_WAIT},
    {"Memset*", GOIPM_GPU_LAUNCH},
    {"Mem*Prefetch*", GOIPM_GPU_LAUNCH},
    {"Launch*", GOIPM_GPU_LAUNCH},
    {"GraphLaunch*", GOIPM_GPU_LAUNCH},
    {"StreamQuery", GOIPM_GPU_OTHER_CALL},
    {"EventQuery", GOIPM_GPU_OTHER_CALL},
    {"*[aA]lloc*", GOIPM_GPU_OTHER_CALL},
    {"*Free*", GOIPM_GPU_OTHER_CALL},
    {"*Host*egister", GOIPM_GPU_OTHER_CALL},
    {"MemCreate", GOIPM_GPU_OTHER_CALL},
    {"MemMap", GOIPM_GPU_OTHER_CALL},
    {"MemUnmap", GOIPM_GPU_OTHER_CALL},
    {"MemSetAccess", GOIPM_GPU_OTHER_CALL},
    {"ModuleLoad*", GOIPM_GPU_OTHER_CALL},
    {"LibraryLoad*", GOIPM_GPU_OTHER_CALL},
    {"Link*", GOIPM_GPU_OTHER_CALL},
    {"GraphInstantiate*", GOIPM_GPU_OTHER_CALL},
    {"GraphUpload", GOIPM_GPU_OTHER_CALL},
    {"CtxCreate", GOIPM_GPU_OTHER_CALL},
    {"CtxDestroy", GOIPM_GPU_OTHER_CALL},
    {"DevicePrimaryCtxRe*", GOIPM_GPU_OTHER_CALL},
    {"DeviceReset", GOIPM_GPU_OTHER_CALL},
};

static struct call {
  const char *symbol; /* CUPTI's, with its suffixes; NULL if it is not watched */
  uint32_t name;      /* 0 until it is first called */
  uint8_t kind;
  bool resets;
} calls[2][MOST_CALLS];

static bool ignoring;

/* Calls that have begun on this thread. The call that loads the adapter ends without having begun. */
static __thread unsigned depth;

static int kind_of(const char *symbol) {
  char stem[128];
  if (strncmp(symbol, "cu", 2) != 0) return UNWATCHED;
  symbol += strncmp(symbol, "cuda", 4) == 0 ? 4 : 2;
  snprintf(stem, sizeof stem, "%.*s", (int)strcspn(symbol, "_"), symbol);
  for (const struct rule *rule = rules; rule < rules + sizeof rules / sizeof *rules; rule++)
    if (fnmatch(rule->pattern, stem, 0) == 0) return rule->kind;
  return UNWATCHED;
}

unsigned watch_calls(void *subscriber) {
  unsigned watched = 0;
  for (uint32_t domain = DOMAIN_DRIVER; domain <= DOMAIN_RUNTIME; domain++) {
    for (uint32_t id = 1; id < MOST_CALLS; id++) {
      const char *symbol = NULL;
      int kind = cupti.callback_name(domain, id, &symbol) == STATUS_OK && symbol ? kind_of(symbol) : UNWATCHED;
      if (kind == UNWATCHED) continue;
      calls[domain - DOMAIN_DRIVER][id] = (struct call){symbol, 0, kind, strstr(symbol, "cudaDeviceReset") != NULL};
      watched += cupti.enable_callback(1, subscriber, domain, id) == STATUS_OK;
    }
  }
  return watched;
}

static uint32_t name_of(struct call *call) {
  uint32_t name = __atomic_load_n(&call->name, __ATOMIC_RELAXED);
  if (goipm_likely(name)) return name;
  char text[128];
  snprintf(text, sizeof text, "%.*s", (int)strcspn(call->symbol, "_"), call->symbol);
  return goipm_gpu_kept_name(&call->name, text);
}

void on_call(uint32_t domain, uint32_t id, const struct call_data *data) {
  struct call *call = id < MOST_CALLS ? &calls[domain - DOMAIN_DRIVER][id] : NULL;
  if (!call || !call->symbol) return;
  if (data->site != CALL_ENTERED) {
    if (!depth) return;
    depth--;
    goipm_gpu_end(0);
  } else if (depth || !__atomic_load_n(&ignoring, __ATOMIC_RELAXED)) {
    depth++;
    goipm_gpu_begin(name_of(call), call->kind);
    if (call->resets) cupti.flush(FLUSH_COMPLETE); /* the records would go with the device's context */
  }
}

void ignore_calls(void) { __atomic_store_n(&ignoring, true, __ATOMIC_RELAXED); }
