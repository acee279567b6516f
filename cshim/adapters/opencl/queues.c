/* Queues get profiling, and the application reads back what it asked for. */
#include <stdlib.h>
#include <string.h>

#include "adapter.h"

enum { BUCKET_BITS = 8, MOST_QUEUES = 4096, MOST_PROPERTIES = 17 };

/* What the application asked for. */
struct wish {
  bool hidden;   /* profiling is on, and it did not */
  bool has_list; /* and the runtime has another list of properties than this */
  size_t length;
  cl_ulong list[MOST_PROPERTIES];
};

/* It outlasts the application's last reference, as events do, until another queue takes its address or its room. None
   is ever freed, so a flight may be used without the lock. */
static struct queue {
  struct queue *neighbour;
  cl_command_queue handle;
  unsigned references; /* the application's */
  int device;
  uint32_t stream;
  struct wish wish;
  struct flight flight;
} * buckets[1 << BUCKET_BITS];

static size_t made;

static struct queue *find(cl_command_queue handle) {
  struct queue *queue = buckets[place_of(handle, BUCKET_BITS)];
  while (queue && queue->handle != handle) queue = queue->neighbour;
  return queue;
}

struct flight *flight_of(cl_command_queue handle, struct goipm_gpu_interval *interval) {
  struct queue *queue = find(handle);
  if (queue && !queue->references) queue->wish = (struct wish){0}; /* some extension has made another in its place */
  if (!queue || !queue->references) return NULL;
  interval->device = queue->device;
  interval->stream = queue->stream;
  return &queue->flight;
}

static struct wish wish_of(cl_command_queue handle) {
  pthread_mutex_lock(&lock);
  const struct queue *queue = find(handle);
  struct wish wish = queue ? queue->wish : (struct wish){0};
  pthread_mutex_unlock(&lock);
  return wish;
}

/* ---- Making them ---- */

static struct queue *take_released(void) {
  static size_t turn;
  for (size_t tries = 0; tries < 1 << BUCKET_BITS; tries++) {
    for (struct queue **link = &buckets[turn++ % (1 << BUCKET_BITS)]; *link; link = &(*link)->neighbour) {
      struct queue *queue = *link;
      if (queue->references) continue;
      *link = queue->neighbour;
      return queue;
    }
  }
  return NULL;
}

static struct queue *add(cl_command_queue handle) {
  struct queue *queue = made < MOST_QUEUES ? calloc(1, sizeof *queue) : take_released();
  if (!queue) return NULL;
  if (made < MOST_QUEUES) queue->stream = ++made;
  struct queue **bucket = &buckets[place_of(handle, BUCKET_BITS)];
  queue->handle = handle;
  queue->neighbour = *bucket;
  __atomic_store_n(bucket, queue, __ATOMIC_RELEASE); /* another thread may fork */
  return queue;
}

/* Takes a queue that has profiling, or NULL. One that we could not hide is given back, to be made again as asked. */
static cl_command_queue adopt(cl_command_queue handle, cl_device_id device, const struct wish *wish) {
  if (!handle) return NULL;
  expect_commands();
  int number = number_of_device(device);
  goipm_gpu_use(number);
  pthread_mutex_lock(&lock);
  struct queue *queue = find(handle) ?: add(handle);
  if (queue) {
    queue->references = 1;
    queue->device = number;
    queue->wish = *wish;
  }
  pthread_mutex_unlock(&lock);
  if (queue || !wish->hidden) return handle;
  next.clReleaseCommandQueue(handle);
  return NULL;
}

/* For one that is as the application asked, and whose commands we do not time. */
static cl_command_queue leave_alone(cl_command_queue handle) {
  pthread_mutex_lock(&lock);
  struct queue *earlier = handle ? find(handle) : NULL;
  if (earlier) earlier->references = 0, earlier->wish = (struct wish){0};
  pthread_mutex_unlock(&lock);
  if (handle) expect_commands();
  return handle;
}

static cl_command_queue create(cl_context context, cl_device_id device, cl_ulong properties, cl_int *error) {
  struct wish wish = {.hidden = !(properties & CL_QUEUE_PROFILING_ENABLE)};
  goipm_gpu_begin(NAME("clCreateCommandQueue"), GOIPM_GPU_OTHER_CALL);
  cl_command_queue handle =
      adopt(next.clCreateCommandQueue(context, device, properties | CL_QUEUE_PROFILING_ENABLE, error), device, &wish);
  if (!handle && wish.hidden) handle = leave_alone(next.clCreateCommandQueue(context, device, properties, error));
  goipm_gpu_end(0);
  return handle;
}

/* Fills in the wish, and the list with profiling. False for a queue on the device, and for a list that is too long. */
static bool add_profiling(const cl_ulong *asked, struct wish *wish, cl_ulong changed[MOST_PROPERTIES + 2]) {
  size_t end = 0;
  cl_ulong *bits = NULL;
  for (; asked && asked[end]; end += 2) {
    if (end + 2 >= MOST_PROPERTIES) return false;
    changed[end] = wish->list[end] = asked[end];
    changed[end + 1] = wish->list[end + 1] = asked[end + 1];
    if (asked[end] == CL_QUEUE_PROPERTIES) bits = &changed[end + 1];
  }
  wish->length = asked ? end + 1 : 0;
  if (!bits) {
    changed[end] = CL_QUEUE_PROPERTIES;
    *(bits = &changed[end + 1]) = 0;
    end += 2;
  }
  changed[end] = 0;
  wish->hidden = wish->has_list = !(*bits & CL_QUEUE_PROFILING_ENABLE);
  *bits |= CL_QUEUE_PROFILING_ENABLE;
  return !(*bits & CL_QUEUE_ON_DEVICE);
}

static cl_command_queue create_by(__typeof__(next.clCreateCommandQueueWithProperties) maker, cl_context context,
                                  cl_device_id device, const cl_ulong *properties, cl_int *error) {
  struct wish wish = {0};
  cl_ulong changed[MOST_PROPERTIES + 2];
  goipm_gpu_begin(NAME("clCreateCommandQueueWithProperties"), GOIPM_GPU_OTHER_CALL);
  bool can = add_profiling(properties, &wish, changed);
  cl_command_queue handle = can ? adopt(maker(context, device, changed, error), device, &wish) : NULL;
  if (!handle && (!can || wish.hidden)) handle = leave_alone(maker(context, device, properties, error));
  goipm_gpu_end(0);
  return handle;
}

static cl_command_queue create_with_properties(cl_context context, cl_device_id device, const cl_ulong *properties,
                                               cl_int *error) {
  return create_by(next.clCreateCommandQueueWithProperties, context, device, properties, error);
}

cl_command_queue create_queue_khr(cl_context context, cl_device_id device, const cl_ulong *properties, cl_int *error) {
  cl_platform_id platform;
  cl_int status = next.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
  void *maker =
      status ? NULL : next.clGetExtensionFunctionAddressForPlatform(platform, "clCreateCommandQueueWithPropertiesKHR");
  if (maker) return create_by(maker, context, device, properties, error);
  if (error) *error = status ?: CL_INVALID_OPERATION;
  return NULL;
}

/* ---- References ---- */

static cl_int retain(cl_command_queue handle) {
  cl_int status = next.clRetainCommandQueue(handle);
  pthread_mutex_lock(&lock);
  struct queue *queue = status == CL_SUCCESS ? find(handle) : NULL;
  if (queue && (queue->references || queue->wish.hidden)) queue->references++;
  pthread_mutex_unlock(&lock);
  return status;
}

static cl_int release(cl_command_queue handle) {
  pthread_mutex_lock(&lock);
  struct queue *queue = find(handle);
  bool last = queue && queue->references && --queue->references == 0;
  pthread_mutex_unlock(&lock);
  if (!last) return next.clReleaseCommandQueue(handle);
  leave_to_runtime(&queue->flight);
  return COUNTED(GOIPM_GPU_OTHER_CALL, clReleaseCommandQueue, handle);
}

/* ---- What the application reads back ---- */

static cl_int get_info(cl_command_queue handle, QUERY) {
  if (what == CL_QUEUE_REFERENCE_COUNT) collect_everywhere(ALL_AND_FAILED); /* an event may count in it */
  if (what != CL_QUEUE_PROPERTIES && what != CL_QUEUE_PROPERTIES_ARRAY)
    return next.clGetCommandQueueInfo(handle, what, room, value, size);
  struct wish wish = wish_of(handle);
  if (what == CL_QUEUE_PROPERTIES_ARRAY && wish.has_list) {
    return next.clGetCommandQueueInfo(handle, what, 0, NULL, &(size_t){0})
               ?: answer(wish.list, wish.length * sizeof *wish.list, room, value, size);
  }
  cl_int status = next.clGetCommandQueueInfo(handle, what, room, value, size);
  if (status == CL_SUCCESS && what == CL_QUEUE_PROPERTIES && wish.hidden && value) {
    cl_ulong bits;
    memcpy(&bits, value, sizeof bits);
    bits &= ~(cl_ulong)CL_QUEUE_PROFILING_ENABLE;
    memcpy(value, &bits, sizeof bits);
  }
  return status;
}

static cl_int set_property(cl_command_queue handle, cl_ulong bits, cl_uint enable, cl_ulong *earlier) {
  pthread_mutex_lock(&lock);
  struct queue *queue = find(handle);
  bool ours = queue && queue->references, hidden = ours && queue->wish.hidden;
  pthread_mutex_unlock(&lock);
  cl_int status = next.clSetCommandQueueProperty(
      handle, ours && !enable ? bits & ~(cl_ulong)CL_QUEUE_PROFILING_ENABLE : bits, enable, earlier);
  if (status != CL_SUCCESS || !ours) return status;
  if (hidden && earlier) *earlier &= ~(cl_ulong)CL_QUEUE_PROFILING_ENABLE;
  pthread_mutex_lock(&lock);
  if (bits & CL_QUEUE_PROFILING_ENABLE) queue->wish.hidden = !enable;
  pthread_mutex_unlock(&lock);
  return status;
}

static cl_int get_profiling_info(cl_event event, QUERY) {
  cl_command_queue handle = NULL;
  next.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof handle, &handle, NULL);
  if (handle && wish_of(handle).hidden) return CL_PROFILING_INFO_NOT_AVAILABLE;
  return next.clGetEventProfilingInfo(event, what, room, value, size);
}

void wrap_queues(struct functions *layer) {
  layer->clCreateCommandQueue = create;
  layer->clCreateCommandQueueWithProperties = create_with_properties;
  layer->clRetainCommandQueue = retain;
  layer->clReleaseCommandQueue = release;
  layer->clGetCommandQueueInfo = get_info;
  layer->clSetCommandQueueProperty = set_property;
  layer->clGetEventProfilingInfo = get_profiling_info;
}
