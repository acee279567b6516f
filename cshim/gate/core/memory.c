/* Go's memory. It is mapped once, before Go boots, so that neither a limit that is lowered later nor an application
   that has taken all the rest can refuse Go a page. Only what goes beyond it is asked of the kernel. */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "../boot.h"

enum { MB = 1 << 20, HEAP = 24 * MB, RECORDS = 8 * MB, GRAIN = 4 * MB, LARGEST_PAGE = 64 << 10 };

#if defined(__x86_64__)
static char *const heap = (char *)GOIPM_HEAP_AMD64;
#else
static char *const heap = (char *)GOIPM_HEAP_ARM64;
#endif
static size_t heap_size;

/* For the runtime's own records, which it hardly ever frees. */
static char *records;
static size_t records_used;

void *__real_mmap(void *place, size_t size, int protection, int flags, int fd, off_t offset);
int __real_munmap(void *place, size_t size);

static void *map_exactly(char *place, size_t size, int protection, int flags) {
  void *mapped = __real_mmap(place, size, protection, flags, -1, 0);
  if (mapped == MAP_FAILED || !place || mapped == place) return mapped;
  __real_munmap(mapped, size);
  errno = ENOMEM;
  return MAP_FAILED;
}

static void *take(char *place, size_t size) {
  void *mapped = map_exactly(place, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);
  if (mapped == MAP_FAILED) return NULL;
  madvise(mapped, size, MADV_NOHUGEPAGE); /* little of it is ever touched */
  return mapped;
}

void goipm_core_take_more_memory(size_t size) {
  size = (size + GRAIN - 1) / GRAIN * GRAIN;
  if (size && take(heap + heap_size, size)) __atomic_store_n(&heap_size, heap_size + size, __ATOMIC_RELEASE);
}

bool goipm_core_take_memory(void) {
  goipm_core_take_more_memory(HEAP);
  if (heap_size) records = take(NULL, RECORDS);
  return records != NULL;
}

void goipm_core_return_memory(void) {
  if (heap_size) __real_munmap(heap, heap_size);
  if (records) __real_munmap(records, RECORDS);
}

static bool within(const void *address, const char *start, size_t size) {
  return (uintptr_t)address - (uintptr_t)start < size;
}

/* Returns NULL once the space has run out. */
static void *carve(char *space, size_t capacity, size_t *used, size_t size) {
  size_t before = __atomic_load_n(used, __ATOMIC_RELAXED);
  do
    if (size > capacity - before) return NULL;
  while (!__atomic_compare_exchange_n(used, &before, before + size, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
  return space + before;
}

/* Go reserves a range and later maps parts of it. Here both find the pages ready, and zero. */
void *__wrap_mmap(char *place, size_t size, int protection, int flags, int fd, off_t offset) {
  size_t ready = __atomic_load_n(&heap_size, __ATOMIC_ACQUIRE);
  if (within(place, records, RECORDS)) return place;
  if (within(place, heap, ready)) {
    if (place + size <= heap + ready) return place;
    return map_exactly(heap + ready, place + size - (heap + ready), protection, flags) == MAP_FAILED ? MAP_FAILED
                                                                                                     : place;
  }
  void *carved =
      place ? NULL : carve(records, RECORDS, &records_used, (size + LARGEST_PAGE - 1) & -(size_t)LARGEST_PAGE);
  return carved ? carved : __real_mmap(place, size, protection, flags, fd, offset);
}

int __wrap_munmap(void *place, size_t size) {
  if (!within(place, records, RECORDS) && !within(place, heap, heap_size)) return __real_munmap(place, size);
  madvise(place, size, MADV_DONTNEED);
  return 0;
}

/* cgo takes a few bytes for each thread. A thread's first malloc or free would take 64 MB of address space for an
 * arena. */
static _Alignas(16) char scraps[16 << 10];

void *__real_malloc(size_t size);
void __real_free(void *memory);

void *__wrap_malloc(size_t size) {
  static size_t used;
  void *carved = size < sizeof scraps ? carve(scraps, sizeof scraps, &used, (size | 15) + 1) : NULL;
  return carved ? carved : __real_malloc(size);
}

void __wrap_free(void *memory) {
  if (!within(memory, scraps, sizeof scraps)) __real_free(memory);
}
