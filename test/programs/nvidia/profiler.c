/* A program's own profiler, which starts as PyTorch's does: it is linked with CUPTI, and subscribes when it is asked
 * to. */
#include <cupti.h>
#include <stdlib.h>

static int kernels;

static void lend(uint8_t **buffer, size_t *size, size_t *most) {
  *buffer = malloc(*size = 1 << 20);
  *most = 0;
}

static void take_back(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t filled) {
  for (CUpti_Activity *record = NULL; cuptiActivityGetNextRecord(buffer, filled, &record) == CUPTI_SUCCESS;) kernels++;
  free(buffer);
}

static void on_event(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {}

int start_profiler(void) {
  CUpti_SubscriberHandle subscriber;
  return cuptiSubscribe(&subscriber, on_event, NULL) ?: cuptiActivityRegisterCallbacks(lend, take_back) ?: cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

int stop_profiler(void) {
  cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  return kernels;
}
