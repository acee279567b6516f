/* The calls that enqueue nothing: waits, queries that could give us away, and those that may take long. */
#include <stdio.h>
#include <string.h>

#include "adapter.h"

/* ---- Waits ---- */

static cl_int finish(cl_command_queue queue) {
  cl_int status = COUNTED(GOIPM_GPU_WAIT, clFinish, queue);
  pthread_mutex_lock(&lock);
  struct flight *flight = flight_of(queue, &(struct goipm_gpu_interval){0});
  pthread_mutex_unlock(&lock);
  if (flight) collect(flight, ALL_AND_FAILED);
  return status;
}

static cl_int wait_for_events(cl_uint count, const cl_event *events) {
  cl_int status = COUNTED(GOIPM_GPU_WAIT, clWaitForEvents, count, events);
  collect_everywhere(OLDEST);
  return status;
}

/* ---- Queries ---- */

/* Some programs poll, and never wait. */
static cl_int poll_event(cl_event event, QUERY) {
  cl_int status = COUNTED(GOIPM_GPU_OTHER_CALL, clGetEventInfo, event, what, room, value, size), progress = 1;
  if (status == CL_SUCCESS && value) memcpy(&progress, value, sizeof progress);
  if (progress == CL_COMPLETE) collect_everywhere(OLDEST);
  return status;
}

static cl_int get_event_info(cl_event event, QUERY) {
  if (what == CL_EVENT_COMMAND_EXECUTION_STATUS) return poll_event(event, what, room, value, size);
  cl_int status = next.clGetEventInfo(event, what, room, value, size);
  if (status == CL_SUCCESS && what == CL_EVENT_REFERENCE_COUNT && value && is_held(event)) {
    cl_uint count;
    memcpy(&count, value, sizeof count);
    count -= count > 1;
    memcpy(value, &count, sizeof count);
  }
  return status;
}

static cl_int get_context_info(cl_context context, QUERY) {
  if (what == CL_CONTEXT_REFERENCE_COUNT) collect_everywhere(ALL_AND_FAILED); /* an event may count in it */
  return next.clGetContextInfo(context, what, room, value, size);
}

/* ---- Extensions, whose functions no layer sees ---- */

static char extension[64]; /* the first that enqueues work */

static void *get_extension(cl_platform_id platform, const char *name) {
  static const char *const works[] = {"clEnqueueCommandBuffer", "clEnqueueMemcpy", "clEnqueueMemFill",
                                      "clEnqueueMemset"};
  void *function = next.clGetExtensionFunctionAddressForPlatform(platform, name);
  if (!function || !name) return function;
  if (strcmp(name, "clCreateCommandQueueWithPropertiesKHR") == 0) return (void *)create_queue_khr;
  pthread_mutex_lock(&lock);
  for (size_t i = 0; i < sizeof works / sizeof *works && !*extension; i++)
    if (strncmp(name, works[i], strlen(works[i])) == 0) snprintf(extension, sizeof extension, "%s", name);
  pthread_mutex_unlock(&lock);
  return function;
}

void warn_of_extensions(void) {
  char line[256];
  if (!*extension) return;
  snprintf(line, sizeof line,
           "the program has looked up %s; what it enqueues by such extensions of OpenCL is not timed", extension);
  goipm_warn(line);
}

/* ---- Time in the runtime ---- */

#define OTHER(function, ...) COUNTED(GOIPM_GPU_OTHER_CALL, function, __VA_ARGS__)

/* For what a program may do before it has a queue. */
#define PREPARING(function, ...) (attach(), OTHER(function, __VA_ARGS__))

static cl_context create_context(const intptr_t *properties, cl_uint count, const cl_device_id *devices,
                                 context_listener *listener, void *data, cl_int *error) {
  return PREPARING(clCreateContext, properties, count, devices, listener, data, error);
}

static cl_context create_context_from_type(const intptr_t *properties, cl_ulong type, context_listener *listener,
                                           void *data, cl_int *error) {
  return PREPARING(clCreateContextFromType, properties, type, listener, data, error);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                    program_listener *listener, void *data) {
  return PREPARING(clBuildProgram, program, count, devices, options, listener, data);
}

static cl_int compile(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                      cl_uint header_count, const cl_program *headers, const char **names, program_listener *listener,
                      void *data) {
  return PREPARING(clCompileProgram, program, count, devices, options, header_count, headers, names, listener, data);
}

static cl_program link_program(cl_context context, cl_uint count, const cl_device_id *devices, const char *options,
                               cl_uint part_count, const cl_program *parts, program_listener *listener, void *data,
                               cl_int *error) {
  return PREPARING(clLinkProgram, context, count, devices, options, part_count, parts, listener, data, error);
}

static cl_mem create_buffer(cl_context context, cl_ulong flags, size_t size, void *host, cl_int *error) {
  return PREPARING(clCreateBuffer, context, flags, size, host, error);
}

static cl_mem create_image(cl_context context, cl_ulong flags, const cl_image_format *format,
                           const cl_image_desc *description, void *host, cl_int *error) {
  return PREPARING(clCreateImage, context, flags, format, description, host, error);
}

/* In some runtimes an event keeps its command's memory. */
static cl_int release_memory(cl_mem memory) {
  collect_everywhere(OLDEST);
  return OTHER(clReleaseMemObject, memory);
}

static cl_int flush(cl_command_queue queue) { return OTHER(clFlush, queue); }

static cl_int release_kernel(cl_kernel kernel) {
  forget_kernel(kernel);
  return next.clReleaseKernel(kernel);
}

static void *allocate_shared(cl_context context, cl_ulong flags, size_t size, cl_uint alignment) {
  void *address = OTHER(clSVMAlloc, context, flags, size, alignment);
  if (address) note_shared(address, size);
  return address;
}

static void free_shared(cl_context context, void *address) {
  forget_shared(address);
  goipm_gpu_begin(NAME("clSVMFree"), GOIPM_GPU_OTHER_CALL);
  next.clSVMFree(context, address);
  goipm_gpu_end(0);
}

void wrap_calls(struct functions *layer) {
  layer->clFinish = finish;
  layer->clWaitForEvents = wait_for_events;
  layer->clGetEventInfo = get_event_info;
  layer->clGetContextInfo = get_context_info;
  layer->clGetExtensionFunctionAddressForPlatform = get_extension;
  layer->clCreateContext = create_context;
  layer->clCreateContextFromType = create_context_from_type;
  layer->clBuildProgram = build;
  layer->clCompileProgram = compile;
  layer->clLinkProgram = link_program;
  layer->clCreateBuffer = create_buffer;
  layer->clCreateImage = create_image;
  layer->clReleaseMemObject = release_memory;
  layer->clFlush = flush;
  layer->clReleaseKernel = release_kernel;
  layer->clSVMAlloc = allocate_shared;
  layer->clSVMFree = free_shared;
}
