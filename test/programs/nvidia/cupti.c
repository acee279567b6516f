/* Stands in for the parts of libcupti that need a driver. The real one, at REAL_CUPTI, walks the records and names the
   callbacks. What would harm a program on a GPU ends it here. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>

#include "driver.h"
#include "host.h"

static void *real_library;
#define REAL(function) ((typeof(&function))dlsym(real_library, #function))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_CallbackFunc subscribed;
static bool wanted[CUPTI_CB_DOMAIN_SIZE][1024], recorded[CUPTI_ACTIVITY_KIND_COUNT];
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static size_t dropped;

/* Those that have been lent to us. With the fault "hoards", only a forced flush returns them. */
static struct buffer {
  uint8_t *bytes;
  size_t size, filled;
  uint64_t done; /* when its last work ends */
} buffers[1024];
static size_t held;

static void require(bool condition, const char *fault) {
  if (condition) return;
  fprintf(stderr, "CUPTI: %s\n", fault);
  abort();
}

/* In a namespace of its own, or the process would have two libraries with these names. */
static void open_real(void) {
  if (!real_library) real_library = dlmopen(LM_ID_NEWLM, REAL_CUPTI, RTLD_NOW);
  require(real_library, dlerror());
}

CUptiResult cuptiGetVersion(uint32_t *version) {
  open_real();
  if (!getenv("CUPTI_VERSION")) return REAL(cuptiGetVersion)(version);
  *version = atoi(getenv("CUPTI_VERSION"));
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name) {
  return REAL(cuptiGetCallbackName)(domain, id, name);
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t filled, CUpti_Activity **record) {
  static typeof(&cuptiActivityGetNextRecord) real;
  if (!real) open_real(), real = REAL(cuptiActivityGetNextRecord);
  return real(buffer, filled, record);
}

#ifndef ANCIENT
CUptiResult cuptiGetTimestamp(uint64_t *timestamp) {
  *timestamp = nanos_on(CLOCK_REALTIME);
  return CUPTI_SUCCESS;
}
#endif

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *device) {
  *device = 0;
  return context ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_DEVICE;
}

CUptiResult cuptiFinalize(void) {
  require(false, "finalised");
  return CUPTI_ERROR_UNKNOWN;
}

/* ---- Callbacks ---- */

static void on_event(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
  if (subscribed && wanted[domain][id]) subscribed(NULL, domain, id, data);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback, void *user) {
  if (subscribed || has_fault("nsys")) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  subscribed = callback;
  *subscriber = (CUpti_SubscriberHandle)&subscribed;
  driver.on_event = on_event;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber) {
  require(subscribed && subscriber == (CUpti_SubscriberHandle)&subscribed, "no such subscriber");
  subscribed = NULL;
  memset(wanted, 0, sizeof wanted);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t on, CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
  require(subscribed && subscriber == (CUpti_SubscriberHandle)&subscribed, "no such subscriber");
  wanted[domain][id] = on;
  return CUPTI_SUCCESS;
}

/* ---- Records ---- */

/* What has not ended has no times yet. */
static void hand_back(bool forced) {
  uint64_t now = nanos_on(CLOCK_REALTIME);
  while (held && (forced || (buffers->done <= now && !has_fault("hoards")))) {
    for (CUpti_Activity *record = NULL;
         buffers->done > now &&
         cuptiActivityGetNextRecord(buffers->bytes, buffers->filled, &record) == CUPTI_SUCCESS;) {
      CUpti_ActivityKernel9 *kernel = (CUpti_ActivityKernel9 *)record;
      if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && kernel->end > now) kernel->start = kernel->end = 0;
    }
    complete(NULL, 0, buffers->bytes, buffers->size, buffers->filled);
    memmove(buffers, buffers + 1, --held * sizeof *buffers);
  }
}

static void put(const void *record, size_t size, uint64_t end) {
  if (!held || buffers[held - 1].filled + size > buffers[held - 1].size) {
    hand_back(false);
    size_t most;
    require(held < sizeof buffers / sizeof *buffers, "given buffers without end");
    buffers[held] = (struct buffer){0};
    request(&buffers[held].bytes, &buffers[held].size, &most);
    require(buffers[held].bytes || !getenv("CUPTI_VERSION"), "an older release is refused a buffer");
    if (!buffers[held].bytes) return (void)__atomic_fetch_add(&dropped, 1, __ATOMIC_RELAXED);
    require((uintptr_t)buffers[held++].bytes % 8 == 0, "a buffer is not aligned");
  }
  struct buffer *buffer = &buffers[held - 1];
  memcpy(buffer->bytes + buffer->filled, record, size);
  buffer->filled += size;
  buffer->done = end;
}

#define PUT(type, ...)                                                                                     \
  put(&(type){.kind = work->kind, .start = start, .end = end, .contextId = 9, .streamId = 7, __VA_ARGS__}, \
      sizeof(type), end)

static void on_work(const struct work *work, uint64_t start, uint64_t end) {
  pthread_mutex_lock(&lock);
  switch (recorded[work->kind] ? work->kind : CUPTI_ACTIVITY_KIND_INVALID) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      PUT(CUpti_ActivityKernel9, .name = work->name);
      break;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      PUT(CUpti_ActivityMemcpy6, .copyKind = work->direction, .bytes = work->bytes);
      break;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      PUT(CUpti_ActivityMemcpyPtoP4, .copyKind = work->direction, .bytes = work->bytes, .dstDeviceId = 1);
      break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
      PUT(CUpti_ActivityMemset4, .value = CUPTI_ACTIVITY_MEMCPY_KIND_HTOH, .bytes = work->bytes);
      break;
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE:
      PUT(CUpti_ActivityGraphTrace2, .graphId = 5);
      break;
    default:
      break;
  }
  pthread_mutex_unlock(&lock);
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc requested,
                                           CUpti_BuffersCallbackCompleteFunc completed) {
  require(!held, "the next tool would get the buffers of the last");
  for (int kind = 0; kind < CUPTI_ACTIVITY_KIND_COUNT; kind++) require(!recorded[kind], "the last tool still records");
  request = requested;
  complete = completed;
  driver.on_work = on_work;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  require(kind != CUPTI_ACTIVITY_KIND_KERNEL, "this kind runs kernels one at a time");
  recorded[kind] = true;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  recorded[kind] = false;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
  require(!driver.has_shut_down, "flushed after the driver has shut down");
  pthread_mutex_lock(&lock);
  hand_back(flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  pthread_mutex_unlock(&lock);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count) {
  *count = __atomic_exchange_n(&dropped, 0, __ATOMIC_RELAXED);
  return CUPTI_SUCCESS;
}
