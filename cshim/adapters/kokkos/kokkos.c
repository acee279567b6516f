/* A tool for Kokkos, which looks these functions up by name. Its regions and kernels become ranges. */
#include "goipm_hooks.h"
#include "goipm_ranges.h"

static bool acts;
static const char regions, kernels; /* domains */

GOIPM_API void kokkosp_init_library(int sequence, uint64_t version, uint32_t devices, void *about) {
  (void)sequence, (void)version, (void)devices, (void)about;
  acts = goipm_adapter_may_act();
  if (acts) goipm_kokkos_has_come();
}

/* Unless told this, Kokkos waits for every device at each border. The setting is the first of its structure. */
GOIPM_API void kokkosp_request_tool_settings(uint32_t count, bool *requires_global_fencing) {
  if (count >= 1) *requires_global_fencing = false;
}

GOIPM_API void kokkosp_push_profile_region(const char *name) {
  if (acts) goipm_range_push(&regions, NULL, name);
}

GOIPM_API void kokkosp_pop_profile_region(void) {
  if (acts) goipm_range_pop(&regions);
}

/* Only these kinds of execution space have finished a kernel when it returns. The kind is the device's top byte. */
static bool runs_at_once(uint32_t device) {
  enum { SERIAL = 0, OPENMP = 1, THREADS = 6 };
  uint32_t kind = device >> 24;
  return kind == SERIAL || kind == OPENMP || kind == THREADS;
}

static void begin_kernel(const char *name, uint32_t device, uint64_t *kernel) {
  *kernel = 0;
  if (acts) goipm_range_push(&kernels, runs_at_once(device) ? NULL : "launch of ", name);
}

static void end_kernel(uint64_t kernel) {
  (void)kernel;
  if (acts) goipm_range_pop(&kernels);
}

#define BEGINS __attribute__((alias("begin_kernel")))
#define ENDS __attribute__((alias("end_kernel")))

GOIPM_API __typeof__(begin_kernel) kokkosp_begin_parallel_for BEGINS;
GOIPM_API __typeof__(begin_kernel) kokkosp_begin_parallel_reduce BEGINS;
GOIPM_API __typeof__(begin_kernel) kokkosp_begin_parallel_scan BEGINS;
GOIPM_API __typeof__(end_kernel) kokkosp_end_parallel_for ENDS;
GOIPM_API __typeof__(end_kernel) kokkosp_end_parallel_reduce ENDS;
GOIPM_API __typeof__(end_kernel) kokkosp_end_parallel_scan ENDS;
