/* The entry points that an ICD loader calls, and the adapter's start and end. */
#include <dlfcn.h>
#include <string.h>

#include "adapter.h"
#include "goipm_hooks.h"

struct functions next;
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool is_exiting; /* the runtime may be gone, so we call it only where the application does */

/* A command that has not ended is lost, and its time would pass for idle. But that time is at most its age, so one of
   the run's last moments spoils nothing. */
static void flush(void) {
  enum { LAST_PART = 50 };
  uint64_t now = goipm_ticks(), late = now - (now - goipm_header->opened) / LAST_PART;
  if (!__atomic_load_n(&is_exiting, __ATOMIC_ACQUIRE)) collect_everywhere(ALL);
  size_t unfinished = commands_in_flight_since(late);
  if (unfinished) goipm_gpu_dropped(unfinished);
  warn_of_extensions();
}

/* A program without MPI closes its window after all destructors, which is too late to ask the runtime. The lock may be
   this thread's, if a signal's handler calls exit. */
static void at_exit(void *unused) {
  (void)unused;
  if (__atomic_exchange_n(&is_exiting, true, __ATOMIC_ACQ_REL)) return;
  if (!goipm_header || goipm_header->flags & GOIPM_FLAG_MPI || pthread_mutex_trylock(&lock) != 0) return;
  pthread_mutex_unlock(&lock);
  collect_everywhere(ALL);
}

static void in_child(void) {
  lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  forget_commands();
}

void attach(void) {
  static const struct goipm_gpu_adapter adapter = {.runtime = "OpenCL", .flush = flush};
  static bool attached;
  if (__atomic_exchange_n(&attached, true, __ATOMIC_ACQ_REL)) return;
  goipm_gpu_attach(&adapter);
}

void expect_commands(void) {
  extern int __cxa_atexit(void (*)(void *), void *, void *) __attribute__((visibility("default")));
  static bool expected;
  attach();
  if (__atomic_exchange_n(&expected, true, __ATOMIC_ACQ_REL)) return;
  __cxa_atexit(at_exit, NULL, NULL); /* after the driver's own handlers, so that it runs before them */
}

cl_int answer(const void *ours, size_t our_size, size_t room, void *value, size_t *size) {
  if (value && room < our_size) return CL_INVALID_VALUE;
  if (value) memcpy(value, ours, our_size);
  if (size) *size = our_size;
  return CL_SUCCESS;
}

GOIPM_API cl_int clGetLayerInfo(QUERY) {
  static const char name[] = "goipm";
  static const cl_uint version = CL_LAYER_API_VERSION_100;
  if (what == CL_LAYER_API_VERSION) return answer(&version, sizeof version, room, value, size);
  return what == CL_LAYER_NAME ? answer(name, sizeof name, room, value, size) : CL_INVALID_VALUE;
}

/* hwloc closes its plug-in, and the loader with it. */
static void keep_loaded(const void *address) {
  Dl_info home;
  if (dladdr(address, &home)) dlopen(home.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  dlerror();
}

/* A loader passes the calls whose place is NULL by us. */
static void fill(void *table[OPENCL_PLACES], const struct functions *layer) {
#define X(place, result, name, ...) table[place] = next.name ? (void *)layer->name : NULL;
  OPENCL_FUNCTIONS(X)
#undef X
}

/* A process can have two loaders, such as hwloc's and the copy in a Python package. A call finds its driver through
   its object, so the first loader's functions serve both; only platforms are each loader's own. */
static void *first_table[OPENCL_PLACES], *later_table[OPENCL_PLACES];
static bool has_loader;

static void take_first_loader(cl_uint places, void *const *below) {
#define X(place, result, name, ...) next.name = place < places ? (__typeof__(next.name))below[place] : NULL;
  OPENCL_FUNCTIONS(X)
#undef X
  struct functions layer = {0};
  wrap_calls(&layer);
  wrap_queues(&layer);
  wrap_commands(&layer);
  fill(first_table, &layer);
  layer.clCreateContext = NULL;
  layer.clCreateContextFromType = NULL;
  layer.clGetExtensionFunctionAddressForPlatform = NULL;
  fill(later_table, &layer);
  pthread_atfork(NULL, NULL, in_child);
}

static cl_int start(cl_uint places, void *const *below, cl_uint *our_places, void *const **ours, const void *loader) {
  enum { PLACES_OF_1_2 = 108 };
  if (!below || !our_places || !ours) return CL_INVALID_VALUE;
  if (places < PLACES_OF_1_2 || !goipm_adapter_may_act()) return CL_INVALID_OPERATION;
  keep_loaded(loader);
  pthread_mutex_lock(&lock);
  *ours = has_loader ? later_table : first_table;
  *our_places = OPENCL_PLACES;
  if (!has_loader) take_first_loader(places, below);
  has_loader = true;
  pthread_mutex_unlock(&lock);
  return CL_SUCCESS;
}

GOIPM_API cl_int clInitLayer(cl_uint places, void *const *below, cl_uint *our_places, void *const **ours) {
  return start(places, below, our_places, ours, __builtin_return_address(0));
}

/* Khronos's newer loaders take no layer without these two. */
GOIPM_API cl_int clInitLayerWithProperties(cl_uint places, void *const *below, cl_uint *our_places, void *const **ours,
                                           const cl_ulong *properties) {
  (void)properties;
  return start(places, below, our_places, ours, __builtin_return_address(0));
}

GOIPM_API cl_int clDeinitLayer(void) {
  if (has_loader) at_exit(NULL);
  return CL_SUCCESS;
}
