/* Compiles only if what the adapters declare for themselves is what NVIDIA's headers say. */
#include <cupti.h>
#include <nvml.h>

#include "../../../cshim/adapters/cuda/interface.h"
#include "../../../cshim/adapters/nvml/library.h"

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours " is " #theirs)
#define FIELD(ours, field, theirs, their_field)                      \
  SAME(offsetof(struct ours, field), offsetof(theirs, their_field)); \
  SAME(sizeof(((struct ours *)0)->field), sizeof(((theirs *)0)->their_field))
#define TYPE(function, ...) _Static_assert(__builtin_types_compatible_p(typeof(function), __VA_ARGS__), #function)

#define WORK(ours, theirs)               \
  FIELD(ours, kind, theirs, kind);       \
  FIELD(ours, start, theirs, start);     \
  FIELD(ours, end, theirs, end);         \
  FIELD(ours, device, theirs, deviceId); \
  FIELD(ours, stream, theirs, streamId)
#define KERNEL(theirs)         \
  WORK(kernel_record, theirs); \
  FIELD(kernel_record, name, theirs, name)
#define COPY(theirs)                        \
  WORK(copy_record, theirs);                \
  FIELD(copy_record, bytes, theirs, bytes); \
  FIELD(copy_record, direction, theirs, copyKind)
#define GRAPH(theirs)         \
  WORK(graph_record, theirs); \
  FIELD(graph_record, graph, theirs, graphId)

/* The headers keep the records of earlier releases. */
KERNEL(CUpti_ActivityKernel8);
KERNEL(CUpti_ActivityKernel9);
COPY(CUpti_ActivityMemcpy5);
COPY(CUpti_ActivityMemcpyPtoP4);
GRAPH(CUpti_ActivityGraphTrace);
WORK(copy_record, CUpti_ActivityMemset4);
FIELD(copy_record, bytes, CUpti_ActivityMemset4, bytes);
#if CUPTI_API_VERSION >= 27
COPY(CUpti_ActivityMemcpy6);
GRAPH(CUpti_ActivityGraphTrace2);
SAME(DOMAIN_STATE, CUPTI_CB_DOMAIN_STATE);
SAME(FATAL_ERROR, CUPTI_CBID_STATE_FATAL_ERROR);
#endif
#if CUPTI_API_VERSION >= 130100
KERNEL(CUpti_ActivityKernel10);
KERNEL(CUpti_ActivityKernel11);
#endif

SAME(CUPTI_API_VERSION >= OLDEST_VERSION && CUPTI_API_VERSION / 10000 <= NEWEST_RELEASE, 1);
SAME(STATUS_OK, CUPTI_SUCCESS);
SAME(STATUS_NO_MORE, CUPTI_ERROR_MAX_LIMIT_REACHED);
SAME(STATUS_NOT_INITIALIZED, CUPTI_ERROR_NOT_INITIALIZED);
SAME(STATUS_HAS_SUBSCRIBER, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
SAME(FLUSH_COMPLETE, CUPTI_ACTIVITY_FLAG_NONE);
SAME(FLUSH_ALL, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
SAME(RECORD_COPY, CUPTI_ACTIVITY_KIND_MEMCPY);
SAME(RECORD_SET, CUPTI_ACTIVITY_KIND_MEMSET);
SAME(RECORD_KERNEL, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
SAME(RECORD_PEER_COPY, CUPTI_ACTIVITY_KIND_MEMCPY2);
SAME(RECORD_GRAPH, CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
SAME(HOST_TO_DEVICE, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD);
SAME(DEVICE_TO_HOST, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH);
SAME(HOST_TO_ARRAY, CUPTI_ACTIVITY_MEMCPY_KIND_HTOA);
SAME(ARRAY_TO_HOST, CUPTI_ACTIVITY_MEMCPY_KIND_ATOH);
SAME(HOST_TO_HOST, CUPTI_ACTIVITY_MEMCPY_KIND_HTOH);
SAME(PEER_TO_PEER, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP);
SAME(DOMAIN_DRIVER, CUPTI_CB_DOMAIN_DRIVER_API);
SAME(DOMAIN_RUNTIME, CUPTI_CB_DOMAIN_RUNTIME_API);
SAME(DOMAIN_RESOURCE, CUPTI_CB_DOMAIN_RESOURCE);
SAME(CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
SAME(CALL_ENTERED, CUPTI_API_ENTER);
SAME(CUPTI_DRIVER_TRACE_CBID_SIZE <= MOST_CALLS && CUPTI_RUNTIME_TRACE_CBID_SIZE <= MOST_CALLS, 1);
SAME(sizeof(CUuuid), UUID_BYTES);
FIELD(call_data, site, CUpti_CallbackData, callbackSite);
FIELD(resource_data, context, CUpti_ResourceData, context);

/* The adapter has void * for each handle, and an integer for each enumeration. */
TYPE(cuptiGetVersion, CUptiResult(uint32_t *));
TYPE(cuptiSubscribe, CUptiResult(CUpti_SubscriberHandle *, void (*)(void *, uint32_t, uint32_t, const void *), void *));
TYPE(cuptiUnsubscribe, CUptiResult(CUpti_SubscriberHandle));
TYPE(cuptiEnableCallback, CUptiResult(uint32_t, CUpti_SubscriberHandle, uint32_t, uint32_t));
TYPE(cuptiGetCallbackName, CUptiResult(uint32_t, uint32_t, const char **));
TYPE(cuptiActivityRegisterCallbacks,
     CUptiResult(buffer_request *, void (*)(CUcontext, uint32_t, uint8_t *, size_t, size_t)));
TYPE(cuptiActivityEnable, CUptiResult(uint32_t));
TYPE(cuptiActivityDisable, CUptiResult(uint32_t));
TYPE(cuptiActivityFlushAll, CUptiResult(uint32_t));
TYPE(cuptiActivityGetNextRecord, CUptiResult(uint8_t *, size_t, CUpti_Activity **));
TYPE(cuptiActivityGetNumDroppedRecords, CUptiResult(CUcontext, uint32_t, size_t *));
TYPE(cuptiGetTimestamp, CUptiResult(uint64_t *));
TYPE(cuptiGetDeviceId, CUptiResult(CUcontext, uint32_t *));
TYPE(cuDeviceGet, CUresult(int *, int));
TYPE(cuDeviceGetName, CUresult(char *, int, int));
TYPE(cuDeviceGetUuid, CUresult(CUuuid *, int));
TYPE(cuDeviceGetUuid_v2, CUresult(CUuuid *, int));

SAME(NVML_OK, NVML_SUCCESS);
SAME(NVML_NO_DRIVER, NVML_ERROR_DRIVER_NOT_LOADED);
SAME(NVML_NO_FUNCTION, NVML_ERROR_FUNCTION_NOT_FOUND);
SAME(NVML_MIG_ON, NVML_DEVICE_MIG_ENABLE);
SAME(NVML_MEMORY_VERSION, nvmlMemory_v2);
SAME(GOIPM_NVML_TEXT, NVML_DEVICE_UUID_V2_BUFFER_SIZE);
SAME(GOIPM_NVML_TEXT, NVML_DEVICE_NAME_V2_BUFFER_SIZE);
SAME(sizeof(struct nvml_utilisation), sizeof(nvmlUtilization_t));
FIELD(nvml_utilisation, kernels, nvmlUtilization_t, gpu);
SAME(sizeof(struct nvml_memory), sizeof(nvmlMemory_v2_t));
FIELD(nvml_memory, version, nvmlMemory_v2_t, version);
FIELD(nvml_memory, total, nvmlMemory_v2_t, total);
FIELD(nvml_memory, used, nvmlMemory_v2_t, used);
SAME(sizeof(struct nvml_old_memory), sizeof(nvmlMemory_t));
FIELD(nvml_old_memory, total, nvmlMemory_t, total);
FIELD(nvml_old_memory, used, nvmlMemory_t, used);
SAME(sizeof(struct nvml_process), sizeof(nvmlProcessInfo_v2_t));
FIELD(nvml_process, pid, nvmlProcessInfo_v2_t, pid);
