/* Reads a region's name from what may be no pointer at all. */
#include <errno.h>
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "region.h"

/* The text may lie anywhere, also in what a sanitizer counts as out of bounds. */
#define UNCHECKED __attribute__((no_sanitize("address")))

enum { SMALLEST_PAGE = 4096 };

uint64_t goipm_unloads;

/* The kernel reads the new mask before it finds that the first argument is wrong. Unlike process_vm_readv, no
   container forbids this call. */
bool goipm_readable(const void *address) {
  uintptr_t word = (uintptr_t)address & ~(uintptr_t)7;
  int saved = errno;
  bool readable = word && syscall(SYS_rt_sigprocmask, -1, word, NULL, 8) != 0 && errno == EINVAL;
  errno = saved;
  return readable;
}

#define PARTS(constants) (sizeof(constants)->parts / sizeof *(constants)->parts)

static size_t constant_bytes(const struct goipm_constants *constants, uintptr_t address) {
  if (!constants || constants->unloads != __atomic_load_n(&goipm_unloads, __ATOMIC_RELAXED)) return 0;
  for (size_t i = 0; i < PARTS(constants); i++) {
    uintptr_t offset = address - constants->parts[i].start;
    if (offset < constants->parts[i].size) return constants->parts[i].size - offset;
  }
  return 0;
}

/* That a name was there before proves nothing: its page may have been unmapped since. */
static size_t readable_bytes(const struct goipm_constants *constants, uintptr_t address) {
  size_t bytes = constant_bytes(constants, address);
  if (bytes) return bytes;
  bool beside_us = address / SMALLEST_PAGE == (uintptr_t)__builtin_frame_address(0) / SMALLEST_PAGE;
  return beside_us || goipm_readable((const void *)address) ? SMALLEST_PAGE - address % SMALLEST_PAGE : 0;
}

static uint64_t mix(uint64_t hash, uint64_t word) {
  __uint128_t product = (__uint128_t)(hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* borders.Hash is the same. */
UNCHECKED uint64_t goipm_hash_name(const char *name, size_t length) {
  const unsigned char *text = (const unsigned char *)name;
  typedef uint64_t __attribute__((aligned(1))) unaligned;
  uint64_t hash = mix(0, length), rest = 0;
  size_t at = 0;
  for (; at + 8 <= length; at += 8) hash = mix(hash, *(const unaligned *)(text + at));
  for (; at < length; at++) rest = rest << 8 | text[at];
  return mix(hash, rest);
}

UNCHECKED size_t goipm_read_name(const char *name, size_t limit, const struct goipm_constants *constants,
                                 uint64_t *hash) {
  const unsigned char *text = (const unsigned char *)name;
  size_t length = 0;
  if (limit > GOIPM_LONGEST_NAME) limit = GOIPM_LONGEST_NAME;
  while (length < limit) {
    size_t bytes = readable_bytes(constants, (uintptr_t)text + length);
    if (!bytes) return 0;
    size_t end = bytes < limit - length ? length + bytes : limit;
    while (length < end && text[length] >= ' ' && text[length] != 0x7f) length++;
    if (length == end) continue;
    if (text[length]) return 0;
    break;
  }
  while (length > 0 && text[length - 1] == ' ') length--; /* Fortran's padding */
  *hash = goipm_hash_name(name, length);
  return length;
}

UNCHECKED void goipm_copy_name(char *copy, const char *name, size_t length) {
  const volatile char *text = name; /* or the loop becomes a call of memcpy, which a sanitizer checks */
  for (size_t i = 0; i < length; i++) copy[i] = text[i];
  copy[length] = 0;
}

struct search {
  struct goipm_constants *constants;
  uintptr_t address;
};

static int search_object(struct dl_phdr_info *object, size_t size, void *data) {
  (void)size;
  const struct search *search = data;
  struct goipm_constants *constants = search->constants;
  for (int i = 0; i < object->dlpi_phnum; i++) {
    const ElfW(Phdr) *part = &object->dlpi_phdr[i];
    uintptr_t start = object->dlpi_addr + part->p_vaddr;
    if (part->p_type != PT_LOAD || search->address - start >= part->p_filesz) continue;
    if ((part->p_flags & (PF_R | PF_W)) == PF_R) { /* a program may put a guard page among its variables */
      size_t place = constants->next++ % PARTS(constants);
      constants->parts[place].start = start;
      constants->parts[place].size = part->p_filesz;
    }
    return 1;
  }
  return constants->unloads == 0;
}

void goipm_note_constant(struct goipm_constants *constants, const char *name) {
  if (constant_bytes(constants, (uintptr_t)name)) return;
  uint64_t unloads = __atomic_load_n(&goipm_unloads, __ATOMIC_ACQUIRE);
  if (constants->unloads != unloads) *constants = (struct goipm_constants){.unloads = unloads};
  uintptr_t page = (uintptr_t)name / SMALLEST_PAGE;
  size_t others = sizeof constants->others / sizeof *constants->others;
  for (size_t i = 0; i < others; i++)
    if (constants->others[i] == page) return;
  dl_iterate_phdr(search_object, &(struct search){constants, (uintptr_t)name});
  if (!constant_bytes(constants, (uintptr_t)name)) constants->others[constants->next_other++ % others] = page;
}
