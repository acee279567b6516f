/* The calls that enqueue a kernel or a copy. Their arguments are looked at only once the runtime has accepted them. */
#include "adapter.h"

/* One such call. */
struct launch {
  cl_command_queue queue;
  cl_event *event; /* where the runtime is to put it: the application's place, or ours, or NULL */
  bool timed, blocks;
  cl_int status;
  struct command command;
};

GOIPM_INLINE void begin(struct launch *launch, uint32_t name, cl_command_queue queue, bool blocks, cl_event *event) {
  launch->queue = queue;
  launch->timed = __atomic_load_n(&goipm_header, __ATOMIC_RELAXED) != NULL;
  launch->event = event || !launch->timed ? event : &launch->command.event;
  launch->blocks = blocks;
  launch->command.event = NULL;
  launch->command.before = goipm_gpu_begin(name, blocks ? GOIPM_GPU_WAIT : GOIPM_GPU_LAUNCH);
}

/* Whether there is a command, which must then be given to follow. */
GOIPM_INLINE bool end(struct launch *launch, cl_int status) {
  launch->command.after = goipm_gpu_end(0);
  launch->status = status;
  return launch->timed && status == CL_SUCCESS && *launch->event;
}

/* Calls a function whose last parameters are EVENTS, with those of the caller. */
#define ENQUEUE(launch, blocks, function, queue, ...)    \
  (begin(launch, NAME(#function), queue, blocks, event), \
   end(launch, next.function(queue, __VA_ARGS__, waits, wait_list, (launch)->event)))

/* For a command that moves nothing. */
static void pass_over(struct launch *launch) {
  if (launch->event == &launch->command.event) next.clReleaseEvent(launch->command.event);
}

static void follow(struct launch *launch, enum goipm_gpu_work work, uint64_t bytes, uint32_t name) {
  struct command *command = &launch->command;
  if (launch->event != &command->event) next.clRetainEvent(command->event = *launch->event);
  command->interval = (struct goipm_gpu_interval){.work = work, .bytes = bytes, .name = name};
  pthread_mutex_lock(&lock);
  struct flight *flight = flight_of(launch->queue, &command->interval);
  bool added = flight && add_command(flight, command);
  bool due = flight && (!added || launch->blocks || flight->count >= flight->due);
  bool overdue = added && flight->count >= flight->overdue;
  pthread_mutex_unlock(&lock);
  if (!added) {
    next.clReleaseEvent(command->event);
    goipm_gpu_dropped(1);
  }
  if (due) collect(flight, overdue ? ALL : OLDEST);
}

/* ---- Kernels ---- */

static cl_int run_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                        const size_t *global, const size_t *local, EVENTS) {
  struct launch launch;
  if (ENQUEUE(&launch, false, clEnqueueNDRangeKernel, queue, kernel, dimensions, offset, global, local))
    follow(&launch, GOIPM_GPU_KERNEL, 0, name_of_kernel(kernel));
  return launch.status;
}

static cl_int run_task(cl_command_queue queue, cl_kernel kernel, EVENTS) {
  struct launch launch;
  if (ENQUEUE(&launch, false, clEnqueueTask, queue, kernel))
    follow(&launch, GOIPM_GPU_KERNEL, 0, name_of_kernel(kernel));
  return launch.status;
}

static cl_int run_native(cl_command_queue queue, void (*function)(void *), void *arguments, size_t size, cl_uint count,
                         const cl_mem *buffers, const void **places, EVENTS) {
  struct launch launch;
  if (ENQUEUE(&launch, false, clEnqueueNativeKernel, queue, function, arguments, size, count, buffers, places))
    follow(&launch, GOIPM_GPU_KERNEL, 0, NAME("(native kernel)"));
  return launch.status;
}

/* ---- Buffers ---- */

static uint64_t volume(const size_t *region) { return region ? (uint64_t)region[0] * region[1] * region[2] : 0; }

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_uint blocks, size_t offset, size_t size, void *host,
                          EVENTS) {
  struct launch launch;
  if (ENQUEUE(&launch, blocks, clEnqueueReadBuffer, queue, buffer, blocks, offset, size, host))
    follow(&launch, GOIPM_GPU_TO_HOST, size, 0);
  return launch.status;
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_uint blocks, size_t offset, size_t size,
                           const void *host, EVENTS) {
  struct launch launch;
  if (ENQUEUE(&launch, blocks, clEnqueueWriteBuffer, queue, buffer, blocks, offset, size, host))
    follow(&launch, GOIPM_GPU_TO_DEVICE, size, 0);
  return launch.status;
}

static cl_int copy_buffer(cl_command_queue queue, cl_mem source, cl_mem target, size_t from, size_t to, size_t size,
                          EVENTS) {
  struct launch launch;
  if (ENQUEUE(&launch, false, clEnqueueCopyBuffer, queue, source, target, from, to, size))
    follow(&launch, GOIPM_GPU_ON_DEVICE, size, 0);
  return launch.status;
}

static cl_int fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
                          size_t offset, size_t size, EVENTS) {
  struct launch launch;
  if (ENQUEUE(&launch, false, clEnqueueFillBuffer, queue, buffer, pattern, pattern_size, offset, size))
    follow(&launch, GOIPM_GPU_SET, size, 0);
  return launch.status;
}

#define THE_RECT from, to, region, row, slice, other_row, other_slice

static cl_int read_rect(cl_command_queue queue, cl_mem buffer, cl_uint blocks, RECT, void *host, EVENTS) {
  struct launch launch;
  if (ENQUEUE(&launch, blocks, clEnqueueReadBufferRect, queue, buffer, blocks, THE_RECT, host))
    follow(&launch, GOIPM_GPU_TO_HOST, volume(region), 0);
  return launch.status;
}

static cl_int write_rect(cl_command_queue queue, cl_mem buffer, cl_uint blocks, RECT, const void *host, EVENTS) {
  struct launch launch;
  if (ENQUEUE(&launch, blocks, clEnqueueWriteBufferRect, queue, buffer, blocks, THE_RECT, host))
    follow(&launch, GOIPM_GPU_TO_DEVICE, volume(region), 0);
  return launch.status;
}

static cl_int copy_rect(cl_command_queue queue, cl_mem source, cl_mem target, RECT, EVENTS) {
  struct launch launch;
  if (ENQUEUE(&launch, false, clEnqueueCopyBufferRect, queue, source, target, THE_RECT))
    follow(&launch, GOIPM_GPU_ON_DEVICE, volume(region), 0);
  return launch.status;
}

/* ---- Images ---- */

static uint64_t bytes_of(cl_mem image, const size_t *region) {
  size_t pixel = 0;
  next.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel, &pixel, NULL);
  return pixel * volume(region);
}

static cl_int read_image(cl_command_queue queue, cl_mem image, cl_uint blocks, const size_t *origin,
                         const size_t *region, size_t row, size_t slice, void *host, EVENTS) {
  struct launch launch;
  if (ENQUEUE(&launch, blocks, clEnqueueReadImage, queue, image, blocks, origin, region, row, slice, host))
    follow(&launch, GOIPM_GPU_TO_HOST, bytes_of(image, region), 0);
  return launch.status;
}

static cl_int write_image(cl_command_queue queue, cl_mem image, cl_uint blocks, const size_t *origin,
                          const size_t *region, size_t row, size_t slice, const void *host, EVENTS) {
  struct launch launch;
  if (ENQUEUE(&launch, blocks, clEnqueueWriteImage, queue, image, blocks, origin, region, row, slice, host))
    follow(&launch, GOIPM_GPU_TO_DEVICE, bytes_of(image, region), 0);
  return launch.status;
}

static cl_int copy_image(cl_command_queue queue, cl_mem source, cl_mem target, const size_t *from, const size_t *to,
                         const size_t *region, EVENTS) {
  struct launch launch;
  if (ENQUEUE(&launch, false, clEnqueueCopyImage, queue, source, target, from, to, region))
    follow(&launch, GOIPM_GPU_ON_DEVICE, bytes_of(source, region), 0);
  return launch.status;
}

static cl_int image_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t *origin,
                              const size_t *region, size_t offset, EVENTS) {
  struct launch launch;
  if (ENQUEUE(&launch, false, clEnqueueCopyImageToBuffer, queue, image, buffer, origin, region, offset))
    follow(&launch, GOIPM_GPU_ON_DEVICE, bytes_of(image, region), 0);
  return launch.status;
}

static cl_int buffer_to_image(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset, const size_t *origin,
                              const size_t *region, EVENTS) {
  struct launch launch;
  if (ENQUEUE(&launch, false, clEnqueueCopyBufferToImage, queue, buffer, image, offset, origin, region))
    follow(&launch, GOIPM_GPU_ON_DEVICE, bytes_of(image, region), 0);
  return launch.status;
}

static cl_int fill_image(cl_command_queue queue, cl_mem image, const void *colour, const size_t *origin,
                         const size_t *region, EVENTS) {
  struct launch launch;
  if (ENQUEUE(&launch, false, clEnqueueFillImage, queue, image, colour, origin, region))
    follow(&launch, GOIPM_GPU_SET, bytes_of(image, region), 0);
  return launch.status;
}

/* ---- Mappings: a copy to the host unless the contents are given up, and one back unless they were only read ---- */

static void follow_map(struct launch *launch, bool exists, const void *address, cl_ulong flags, uint64_t bytes) {
  note_mapping(address, flags == CL_MAP_READ ? 0 : bytes);
  if (!exists) return;
  if (flags & CL_MAP_WRITE_INVALIDATE_REGION) return pass_over(launch);
  follow(launch, GOIPM_GPU_TO_HOST, bytes, 0);
}

/* Once the runtime has it, another thread may be given the same address. */
struct unmapping {
  bool known;
  uint64_t written;
};

static cl_int follow_unmap(struct launch *launch, bool exists, const void *address, struct unmapping mapping) {
  if (launch->status != CL_SUCCESS && mapping.known) note_mapping(address, mapping.written);
  if (exists && !mapping.known) goipm_gpu_dropped(1);
  if (exists) mapping.written ? follow(launch, GOIPM_GPU_TO_DEVICE, mapping.written, 0) : pass_over(launch);
  return launch->status;
}

static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_uint blocks, cl_ulong flags, size_t offset,
                        size_t size, EVENTS, cl_int *error) {
  struct launch launch;
  begin(&launch, NAME("clEnqueueMapBuffer"), queue, blocks, event);
  void *address =
      next.clEnqueueMapBuffer(queue, buffer, blocks, flags, offset, size, waits, wait_list, launch.event, error);
  bool exists = end(&launch, address ? CL_SUCCESS : CL_INVALID_VALUE);
  if (address) follow_map(&launch, exists, address, flags, size);
  return address;
}

static void *map_image(cl_command_queue queue, cl_mem image, cl_uint blocks, cl_ulong flags, const size_t *origin,
                       const size_t *region, size_t *row, size_t *slice, EVENTS, cl_int *error) {
  struct launch launch;
  begin(&launch, NAME("clEnqueueMapImage"), queue, blocks, event);
  void *address = next.clEnqueueMapImage(queue, image, blocks, flags, origin, region, row, slice, waits, wait_list,
                                         launch.event, error);
  bool exists = end(&launch, address ? CL_SUCCESS : CL_INVALID_VALUE);
  if (address) follow_map(&launch, exists, address, flags, bytes_of(image, region));
  return address;
}

static cl_int unmap(cl_command_queue queue, cl_mem memory, void *address, EVENTS) {
  struct launch launch;
  struct unmapping mapping = {0};
  mapping.known = take_mapping(address, &mapping.written);
  return follow_unmap(&launch, ENQUEUE(&launch, false, clEnqueueUnmapMemObject, queue, memory, address), address,
                      mapping);
}

static void follow_migration(struct launch *launch, cl_ulong flags, uint64_t bytes) {
  if (flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) return pass_over(launch);
  follow(launch, flags & CL_MIGRATE_MEM_OBJECT_HOST ? GOIPM_GPU_TO_HOST : GOIPM_GPU_TO_DEVICE, bytes, 0);
}

static cl_int migrate(cl_command_queue queue, cl_uint count, const cl_mem *objects, cl_ulong flags, EVENTS) {
  struct launch launch;
  if (!ENQUEUE(&launch, false, clEnqueueMigrateMemObjects, queue, count, objects, flags)) return launch.status;
  uint64_t bytes = 0;
  for (cl_uint i = 0; i < count; i++) {
    size_t size = 0;
    next.clGetMemObjectInfo(objects[i], CL_MEM_SIZE, sizeof size, &size, NULL);
    bytes += size;
  }
  follow_migration(&launch, flags, bytes);
  return launch.status;
}

/* ---- Shared virtual memory: what clSVMAlloc gave counts as the device's ---- */

static cl_int copy_shared(cl_command_queue queue, cl_uint blocks, void *target, const void *source, size_t size,
                          EVENTS) {
  struct launch launch;
  if (!ENQUEUE(&launch, blocks, clEnqueueSVMMemcpy, queue, blocks, target, source, size)) return launch.status;
  bool from_device = size_of_shared(source), to_device = size_of_shared(target);
  follow(&launch,
         from_device == to_device ? GOIPM_GPU_ON_DEVICE
         : to_device              ? GOIPM_GPU_TO_DEVICE
                                  : GOIPM_GPU_TO_HOST,
         size, 0);
  return launch.status;
}

static cl_int fill_shared(cl_command_queue queue, void *address, const void *pattern, size_t pattern_size, size_t size,
                          EVENTS) {
  struct launch launch;
  if (ENQUEUE(&launch, false, clEnqueueSVMMemFill, queue, address, pattern, pattern_size, size))
    follow(&launch, GOIPM_GPU_SET, size, 0);
  return launch.status;
}

static cl_int map_shared(cl_command_queue queue, cl_uint blocks, cl_ulong flags, void *address, size_t size, EVENTS) {
  struct launch launch;
  bool exists = ENQUEUE(&launch, blocks, clEnqueueSVMMap, queue, blocks, flags, address, size);
  if (launch.status == CL_SUCCESS) follow_map(&launch, exists, address, flags, size);
  return launch.status;
}

static cl_int unmap_shared(cl_command_queue queue, void *address, EVENTS) {
  struct launch launch;
  struct unmapping mapping = {0};
  mapping.known = take_mapping(address, &mapping.written);
  return follow_unmap(&launch, ENQUEUE(&launch, false, clEnqueueSVMUnmap, queue, address), address, mapping);
}

static cl_int migrate_shared(cl_command_queue queue, cl_uint count, const void **addresses, const size_t *sizes,
                             cl_ulong flags, EVENTS) {
  struct launch launch;
  if (!ENQUEUE(&launch, false, clEnqueueSVMMigrateMem, queue, count, addresses, sizes, flags)) return launch.status;
  uint64_t bytes = 0;
  for (cl_uint i = 0; i < count; i++) bytes += sizes && sizes[i] ? sizes[i] : size_of_shared(addresses[i]);
  follow_migration(&launch, flags, bytes);
  return launch.status;
}

static cl_int free_shared(cl_command_queue queue, cl_uint count, void **addresses, svm_freer *freer, void *data,
                          EVENTS) {
  cl_int status =
      COUNTED(GOIPM_GPU_LAUNCH, clEnqueueSVMFree, queue, count, addresses, freer, data, waits, wait_list, event);
  for (cl_uint i = 0; status == CL_SUCCESS && !freer && addresses && i < count; i++) forget_shared(addresses[i]);
  return status;
}

void wrap_commands(struct functions *layer) {
  layer->clEnqueueNDRangeKernel = run_range;
  layer->clEnqueueTask = run_task;
  layer->clEnqueueNativeKernel = run_native;
  layer->clEnqueueReadBuffer = read_buffer;
  layer->clEnqueueWriteBuffer = write_buffer;
  layer->clEnqueueCopyBuffer = copy_buffer;
  layer->clEnqueueFillBuffer = fill_buffer;
  layer->clEnqueueReadBufferRect = read_rect;
  layer->clEnqueueWriteBufferRect = write_rect;
  layer->clEnqueueCopyBufferRect = copy_rect;
  layer->clEnqueueReadImage = read_image;
  layer->clEnqueueWriteImage = write_image;
  layer->clEnqueueCopyImage = copy_image;
  layer->clEnqueueCopyImageToBuffer = image_to_buffer;
  layer->clEnqueueCopyBufferToImage = buffer_to_image;
  layer->clEnqueueFillImage = fill_image;
  layer->clEnqueueMapBuffer = map_buffer;
  layer->clEnqueueMapImage = map_image;
  layer->clEnqueueUnmapMemObject = unmap;
  layer->clEnqueueMigrateMemObjects = migrate;
  layer->clEnqueueSVMMemcpy = copy_shared;
  layer->clEnqueueSVMMemFill = fill_shared;
  layer->clEnqueueSVMMap = map_shared;
  layer->clEnqueueSVMUnmap = unmap_shared;
  layer->clEnqueueSVMMigrateMem = migrate_shared;
  layer->clEnqueueSVMFree = free_shared;
}
