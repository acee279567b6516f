/* What the adapter needs of OpenCL's ABI. A test holds each line against Khronos's headers. */
#ifndef GOIPM_OPENCL_ABI_H
#define GOIPM_OPENCL_ABI_H

#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#define OPENCL_CONSTANTS(X) \
  X(CL_SUCCESS, 0) X(CL_PROFILING_INFO_NOT_AVAILABLE, -7) X(CL_INVALID_VALUE, -30) X(CL_INVALID_OPERATION, -59) \
  X(CL_COMPLETE, 0) X(CL_PLATFORM_NAME, 0x0902) \
  X(CL_DEVICE_NAME, 0x102B) X(CL_DEVICE_PLATFORM, 0x1031) X(CL_DEVICE_PARENT_DEVICE, 0x1042) \
  X(CL_DEVICE_UUID_KHR, 0x106A) X(CL_DEVICE_PCI_BUS_INFO_KHR, 0x410F) X(CL_DEVICE_TOPOLOGY_AMD, 0x4037) \
  X(CL_CONTEXT_REFERENCE_COUNT, 0x1080) \
  X(CL_QUEUE_REFERENCE_COUNT, 0x1092) X(CL_QUEUE_PROPERTIES, 0x1093) X(CL_QUEUE_PROPERTIES_ARRAY, 0x1098) \
  X(CL_QUEUE_PROFILING_ENABLE, 1 << 1) X(CL_QUEUE_ON_DEVICE, 1 << 2) \
  X(CL_MEM_READ_WRITE, 1 << 0) X(CL_MEM_SIZE, 0x1102) X(CL_IMAGE_ELEMENT_SIZE, 0x1111) \
  X(CL_MAP_READ, 1 << 0) X(CL_MAP_WRITE_INVALIDATE_REGION, 1 << 2) \
  X(CL_MIGRATE_MEM_OBJECT_HOST, 1 << 0) X(CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 1 << 1) \
  X(CL_KERNEL_FUNCTION_NAME, 0x1190) \
  X(CL_EVENT_COMMAND_QUEUE, 0x11D0) X(CL_EVENT_REFERENCE_COUNT, 0x11D2) X(CL_EVENT_COMMAND_EXECUTION_STATUS, 0x11D3) \
  X(CL_PROFILING_COMMAND_QUEUED, 0x1280) X(CL_PROFILING_COMMAND_START, 0x1282) X(CL_PROFILING_COMMAND_END, 0x1283) \
  X(CL_LAYER_API_VERSION, 0x4240) X(CL_LAYER_NAME, 0x4241) X(CL_LAYER_API_VERSION_100, 100)

#ifndef CL_TARGET_OPENCL_VERSION
#define X(name, value) name = value,
enum { OPENCL_CONSTANTS(X) };
#undef X
typedef int32_t cl_int;
typedef uint32_t cl_uint;
typedef uint64_t cl_ulong;
typedef struct _cl_platform_id *cl_platform_id;
typedef struct _cl_device_id *cl_device_id;
typedef struct _cl_context *cl_context;
typedef struct _cl_command_queue *cl_command_queue;
typedef struct _cl_mem *cl_mem;
typedef struct _cl_program *cl_program;
typedef struct _cl_kernel *cl_kernel;
typedef struct _cl_event *cl_event;
typedef struct _cl_image_format cl_image_format;
typedef struct _cl_image_desc cl_image_desc;
#endif

typedef void context_listener(const char *, const void *, size_t, void *);
typedef void program_listener(cl_program, void *);
typedef void svm_freer(cl_command_queue, cl_uint, void **, void *);

/* How the parameters of a query end, and those of a command. */
#define QUERY cl_uint what, size_t room, void *value, size_t *size
#define EVENTS cl_uint waits, const cl_event *wait_list, cl_event *event
#define RECT const size_t *from, const size_t *to, const size_t *region, size_t row, size_t slice, size_t other_row, size_t other_slice

/* The place in the dispatch table, the result, the name and the parameters. */
#define OPENCL_FUNCTIONS(X) \
  X(0, cl_int, clGetPlatformIDs, cl_uint, cl_platform_id *, cl_uint *) \
  X(1, cl_int, clGetPlatformInfo, cl_platform_id, QUERY) \
  X(2, cl_int, clGetDeviceIDs, cl_platform_id, cl_ulong, cl_uint, cl_device_id *, cl_uint *) \
  X(3, cl_int, clGetDeviceInfo, cl_device_id, QUERY) \
  X(4, cl_context, clCreateContext, const intptr_t *, cl_uint, const cl_device_id *, context_listener *, void *, cl_int *) \
  X(5, cl_context, clCreateContextFromType, const intptr_t *, cl_ulong, context_listener *, void *, cl_int *) \
  X(7, cl_int, clReleaseContext, cl_context) \
  X(8, cl_int, clGetContextInfo, cl_context, QUERY) \
  X(9, cl_command_queue, clCreateCommandQueue, cl_context, cl_device_id, cl_ulong, cl_int *) \
  X(10, cl_int, clRetainCommandQueue, cl_command_queue) \
  X(11, cl_int, clReleaseCommandQueue, cl_command_queue) \
  X(12, cl_int, clGetCommandQueueInfo, cl_command_queue, QUERY) \
  X(13, cl_int, clSetCommandQueueProperty, cl_command_queue, cl_ulong, cl_uint, cl_ulong *) \
  X(14, cl_mem, clCreateBuffer, cl_context, cl_ulong, size_t, void *, cl_int *) \
  X(18, cl_int, clReleaseMemObject, cl_mem) \
  X(20, cl_int, clGetMemObjectInfo, cl_mem, QUERY) \
  X(21, cl_int, clGetImageInfo, cl_mem, QUERY) \
  X(30, cl_int, clBuildProgram, cl_program, cl_uint, const cl_device_id *, const char *, program_listener *, void *) \
  X(37, cl_int, clReleaseKernel, cl_kernel) \
  X(39, cl_int, clGetKernelInfo, cl_kernel, QUERY) \
  X(41, cl_int, clWaitForEvents, cl_uint, const cl_event *) \
  X(42, cl_int, clGetEventInfo, cl_event, QUERY) \
  X(43, cl_int, clRetainEvent, cl_event) \
  X(44, cl_int, clReleaseEvent, cl_event) \
  X(45, cl_int, clGetEventProfilingInfo, cl_event, QUERY) \
  X(46, cl_int, clFlush, cl_command_queue) \
  X(47, cl_int, clFinish, cl_command_queue) \
  X(48, cl_int, clEnqueueReadBuffer, cl_command_queue, cl_mem, cl_uint, size_t, size_t, void *, EVENTS) \
  X(49, cl_int, clEnqueueWriteBuffer, cl_command_queue, cl_mem, cl_uint, size_t, size_t, const void *, EVENTS) \
  X(50, cl_int, clEnqueueCopyBuffer, cl_command_queue, cl_mem, cl_mem, size_t, size_t, size_t, EVENTS) \
  X(51, cl_int, clEnqueueReadImage, cl_command_queue, cl_mem, cl_uint, const size_t *, const size_t *, size_t, size_t, void *, EVENTS) \
  X(52, cl_int, clEnqueueWriteImage, cl_command_queue, cl_mem, cl_uint, const size_t *, const size_t *, size_t, size_t, const void *, EVENTS) \
  X(53, cl_int, clEnqueueCopyImage, cl_command_queue, cl_mem, cl_mem, const size_t *, const size_t *, const size_t *, EVENTS) \
  X(54, cl_int, clEnqueueCopyImageToBuffer, cl_command_queue, cl_mem, cl_mem, const size_t *, const size_t *, size_t, EVENTS) \
  X(55, cl_int, clEnqueueCopyBufferToImage, cl_command_queue, cl_mem, cl_mem, size_t, const size_t *, const size_t *, EVENTS) \
  X(56, void *, clEnqueueMapBuffer, cl_command_queue, cl_mem, cl_uint, cl_ulong, size_t, size_t, EVENTS, cl_int *) \
  X(57, void *, clEnqueueMapImage, cl_command_queue, cl_mem, cl_uint, cl_ulong, const size_t *, const size_t *, size_t *, size_t *, EVENTS, cl_int *) \
  X(58, cl_int, clEnqueueUnmapMemObject, cl_command_queue, cl_mem, void *, EVENTS) \
  X(59, cl_int, clEnqueueNDRangeKernel, cl_command_queue, cl_kernel, cl_uint, const size_t *, const size_t *, const size_t *, EVENTS) \
  X(60, cl_int, clEnqueueTask, cl_command_queue, cl_kernel, EVENTS) \
  X(61, cl_int, clEnqueueNativeKernel, cl_command_queue, void (*)(void *), void *, size_t, cl_uint, const cl_mem *, const void **, EVENTS) \
  X(81, cl_int, clSetEventCallback, cl_event, cl_int, void (*)(cl_event, cl_int, void *), void *) \
  X(86, cl_int, clEnqueueReadBufferRect, cl_command_queue, cl_mem, cl_uint, RECT, void *, EVENTS) \
  X(87, cl_int, clEnqueueWriteBufferRect, cl_command_queue, cl_mem, cl_uint, RECT, const void *, EVENTS) \
  X(88, cl_int, clEnqueueCopyBufferRect, cl_command_queue, cl_mem, cl_mem, RECT, EVENTS) \
  X(96, cl_mem, clCreateImage, cl_context, cl_ulong, const cl_image_format *, const cl_image_desc *, void *, cl_int *) \
  X(98, cl_int, clCompileProgram, cl_program, cl_uint, const cl_device_id *, const char *, cl_uint, const cl_program *, const char **, program_listener *, void *) \
  X(99, cl_program, clLinkProgram, cl_context, cl_uint, const cl_device_id *, const char *, cl_uint, const cl_program *, program_listener *, void *, cl_int *) \
  X(102, cl_int, clEnqueueFillBuffer, cl_command_queue, cl_mem, const void *, size_t, size_t, size_t, EVENTS) \
  X(103, cl_int, clEnqueueFillImage, cl_command_queue, cl_mem, const void *, const size_t *, const size_t *, EVENTS) \
  X(104, cl_int, clEnqueueMigrateMemObjects, cl_command_queue, cl_uint, const cl_mem *, cl_ulong, EVENTS) \
  X(107, void *, clGetExtensionFunctionAddressForPlatform, cl_platform_id, const char *) \
  X(123, cl_command_queue, clCreateCommandQueueWithProperties, cl_context, cl_device_id, const cl_ulong *, cl_int *) \
  X(126, void *, clSVMAlloc, cl_context, cl_ulong, size_t, cl_uint) \
  X(127, void, clSVMFree, cl_context, void *) \
  X(128, cl_int, clEnqueueSVMFree, cl_command_queue, cl_uint, void **, svm_freer *, void *, EVENTS) \
  X(129, cl_int, clEnqueueSVMMemcpy, cl_command_queue, cl_uint, void *, const void *, size_t, EVENTS) \
  X(130, cl_int, clEnqueueSVMMemFill, cl_command_queue, void *, const void *, size_t, size_t, EVENTS) \
  X(131, cl_int, clEnqueueSVMMap, cl_command_queue, cl_uint, cl_ulong, void *, size_t, EVENTS) \
  X(132, cl_int, clEnqueueSVMUnmap, cl_command_queue, void *, EVENTS) \
  X(139, cl_int, clEnqueueSVMMigrateMem, cl_command_queue, cl_uint, const void **, const size_t *, cl_ulong, EVENTS)
/* clang-format on */

#define EVERY_DEVICE_TYPE 0xFFFFFFFFu
enum { OPENCL_PLACES = 140 };

#endif
