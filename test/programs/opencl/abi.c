/* Compiles only if the adapter's declarations agree with Khronos's. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include "../../../cshim/adapters/opencl/abi.h"

#define X(name, value) _Static_assert(name == (value), #name);
OPENCL_CONSTANTS(X)
#undef X
_Static_assert(EVERY_DEVICE_TYPE == CL_DEVICE_TYPE_ALL, "CL_DEVICE_TYPE_ALL");

#define X(place, result, name, ...)                                                                          \
  _Static_assert(offsetof(cl_icd_dispatch, name) == place * sizeof(void *) && place < OPENCL_PLACES, #name); \
  _Static_assert(__builtin_types_compatible_p(__typeof__(((cl_icd_dispatch *)0)->name), result(*)(__VA_ARGS__)), #name);
OPENCL_FUNCTIONS(X)

int main(void) { return 0; }
