/* What a command's arguments do not tell: a kernel's name, the size of a mapping, and where a pointer leads. */
#include <search.h>
#include <stdlib.h>

#include "adapter.h"

/* ---- Kernels ---- */

enum { KERNEL_BITS = 10 };

/* Only a cache. A handle gets another meaning only after a release. */
static struct {
  cl_kernel kernel;
  uint32_t name;
} kernels[1 << KERNEL_BITS];

static uint32_t ask_name(cl_kernel kernel) {
  size_t size = 0;
  if (next.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size) != CL_SUCCESS) return 0;
  char *text = calloc(1, size + 1);
  bool known = text && next.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, text, NULL) == CL_SUCCESS;
  uint32_t name = known ? goipm_gpu_name(text) : 0;
  free(text);
  return name;
}

static void set_name(size_t place, cl_kernel kernel, uint32_t name) {
  pthread_mutex_lock(&lock);
  kernels[place].kernel = kernel;
  kernels[place].name = name;
  pthread_mutex_unlock(&lock);
}

uint32_t name_of_kernel(cl_kernel kernel) {
  size_t place = place_of(kernel, KERNEL_BITS);
  pthread_mutex_lock(&lock);
  bool known = kernels[place].kernel == kernel;
  uint32_t name = kernels[place].name;
  pthread_mutex_unlock(&lock);
  if (!known) set_name(place, kernel, name = ask_name(kernel));
  return name;
}

void forget_kernel(cl_kernel kernel) { set_name(place_of(kernel, KERNEL_BITS), NULL, 0); }

/* ---- Mappings ---- */

enum { MAPPING_BITS = 9, WAYS = 8 };

/* The newest first, so that those that are never unmapped fall out. */
static struct mapping {
  const void *address;
  uint64_t written;
} mappings[1 << MAPPING_BITS][WAYS];

void note_mapping(const void *address, uint64_t written) {
  struct mapping *set = mappings[place_of(address, MAPPING_BITS)];
  pthread_mutex_lock(&lock);
  for (int i = WAYS - 1; i > 0; i--) set[i] = set[i - 1];
  set[0] = (struct mapping){address, written};
  pthread_mutex_unlock(&lock);
}

bool take_mapping(const void *address, uint64_t *written) {
  struct mapping *set = mappings[place_of(address, MAPPING_BITS)];
  int i = 0;
  pthread_mutex_lock(&lock);
  while (i < WAYS && set[i].address != address) i++;
  bool found = i < WAYS;
  if (found) *written = set[i].written;
  for (; i < WAYS; i++) set[i] = i + 1 < WAYS ? set[i + 1] : (struct mapping){0};
  pthread_mutex_unlock(&lock);
  return found;
}

/* ---- Shared virtual memory ---- */

struct range {
  uintptr_t start, end;
};

static void *shared; /* a tree with a range for each of the application's allocations */

static int compare(const void *first, const void *second) {
  const struct range *a = first, *b = second;
  return a->end <= b->start ? -1 : a->start >= b->end;
}

static void drop_overlapping(struct range range) {
  for (struct range **found; (found = tfind(&range, &shared, compare));) {
    struct range *stale = *found;
    tdelete(stale, &shared, compare);
    free(stale);
  }
}

void note_shared(const void *address, size_t size) {
  struct range *range = size ? malloc(sizeof *range) : NULL;
  if (!range) return;
  *range = (struct range){(uintptr_t)address, (uintptr_t)address + size};
  pthread_mutex_lock(&lock);
  drop_overlapping(*range);
  if (!tsearch(range, &shared, compare)) free(range);
  pthread_mutex_unlock(&lock);
}

void forget_shared(const void *address) {
  pthread_mutex_lock(&lock);
  drop_overlapping((struct range){(uintptr_t)address, (uintptr_t)address + 1});
  pthread_mutex_unlock(&lock);
}

size_t size_of_shared(const void *address) {
  pthread_mutex_lock(&lock);
  struct range **found = tfind(&(struct range){(uintptr_t)address, (uintptr_t)address + 1}, &shared, compare);
  size_t size = found ? (*found)->end - (*found)->start : 0;
  pthread_mutex_unlock(&lock);
  return size;
}
