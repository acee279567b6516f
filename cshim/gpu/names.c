/* The names of kernels and calls. They lie in private memory until there is a state file for them. */
#include <string.h>
#include <sys/mman.h>

#include "gpu.h"

enum { LONGEST = 8192, PLACE_BITS = 13, PLACES = 1 << PLACE_BITS };
_Static_assert(PLACES >= 2 * GOIPM_GPU_MOST_NAMES, "a search must end");

static struct goipm_gpu_names *names;
static bool published;
static uint16_t numbers[PLACES];

static size_t place_of(const char *text, size_t length) {
  uint64_t hash = length, word = 0;
  for (; length >= sizeof word; text += sizeof word, length -= sizeof word) {
    memcpy(&word, text, sizeof word);
    hash = (hash ^ hash >> 29 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
  }
  while (length-- > 0) word = word << 8 | (uint8_t)*text++;
  return (hash ^ hash >> 29 ^ word) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - PLACE_BITS);
}

static bool is_named(uint32_t number, const char *text, size_t length) {
  uint32_t start = names->ends[number - 1];
  return names->ends[number] - start == length && memcmp(&names->text[start], text, length) == 0;
}

static uint32_t intern(const char *text, size_t length, size_t place) {
  if (!names) {
    void *memory = mmap(NULL, sizeof *names, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return 0;
    names = memory;
  }
  for (; numbers[place]; place = (place + 1) % PLACES)
    if (is_named(numbers[place], text, length)) return numbers[place];
  uint32_t number = names->last + 1, start = names->ends[names->last];
  if (number == GOIPM_GPU_MOST_NAMES || length > sizeof names->text - start) return 0;
  memcpy(&names->text[start], text, length);
  names->ends[number] = start + length;
  __atomic_store_n(&names->last, number, __ATOMIC_RELEASE);
  return numbers[place] = number;
}

uint32_t goipm_gpu_name(const char *name) {
  if (!name || !*name) return 0;
  size_t length = strnlen(name, LONGEST), place = place_of(name, length);
  struct gpu_turn turn = goipm_gpu_lock();
  uint32_t number = published && !goipm_header ? 0 : intern(name, length, place); /* a fork has emptied the section */
  goipm_gpu_unlock(turn);
  return number;
}

bool goipm_gpu_publish_names(void) {
  if (published) return true;
  struct goipm_gpu_names *section = goipm_state_add(GOIPM_GPU_NAMES, 0, sizeof *section);
  if (!section) return false;
  if (names) {
    memcpy(section, names, offsetof(struct goipm_gpu_names, text) + names->ends[names->last]);
    munmap(names, sizeof *names);
  }
  names = section;
  return published = true;
}
