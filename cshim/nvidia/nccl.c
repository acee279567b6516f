/* NCCL's calls and their bytes. They only queue work: its time comes from the kernels. */
#include "goipm_gpu.h"
#include "onward.h"

enum { NCCL_SUCCESS = 0, NCCL_SYSTEM_ERROR = 2, NCCL_IN_PROGRESS = 7 };

static uint64_t bytes_of(uint64_t count, uint32_t datatype) {
  /* int8, uint8, int32, uint32, int64, uint64, float16, float32, float64, bfloat16, and two kinds of float8 */
  static const uint8_t sizes[] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};
  return datatype < sizeof sizes ? count * sizes[datatype] : 0;
}

static bool is_counting(void) {
  static int mode = -1;
  if (!goipm_header) return false;
  if (__atomic_load_n(&mode, __ATOMIC_RELAXED) < 0) __atomic_store_n(&mode, goipm_gpu_mode(), __ATOMIC_RELAXED);
  return __atomic_load_n(&mode, __ATOMIC_RELAXED) == GOIPM_GPU_KERNELS;
}

#define COUNTED(name, bytes)                                                         \
  GOIPM_API int name(WORDS) {                                                        \
    static onward *kept;                                                             \
    static uint32_t number;                                                          \
    onward *next = find_onward(&kept, #name, __builtin_return_address(0));           \
    if (!next) return NCCL_SYSTEM_ERROR;                                             \
    if (!is_counting()) return next(PASSED);                                         \
    goipm_gpu_begin(goipm_gpu_kept_name(&number, #name), GOIPM_GPU_COLLECTIVE);      \
    int status = next(PASSED);                                                       \
    goipm_gpu_end(status == NCCL_SUCCESS || status == NCCL_IN_PROGRESS ? bytes : 0); \
    return status;                                                                   \
  }

/* The count and the datatype follow two buffers. A newer NCCL also has a form that takes settings. */
#define COLLECTIVE(name) COUNTED(name, bytes_of(c, d)) COUNTED(name##Config, bytes_of(c, d))

COLLECTIVE(ncclAllReduce)
COLLECTIVE(ncclReduce)
COLLECTIVE(ncclReduceScatter)
COLLECTIVE(ncclBroadcast)
COLLECTIVE(ncclAllGather)
COLLECTIVE(ncclAlltoAll)
COLLECTIVE(ncclGather)
COLLECTIVE(ncclScatter)
/* These have one buffer. */
COUNTED(ncclBcast, bytes_of(b, c))
COUNTED(ncclSend, bytes_of(b, c))
COUNTED(ncclRecv, bytes_of(b, c))
/* It launches what the calls of its group have queued. */
COUNTED(ncclGroupEnd, 0)
