#include "texts.h"

#include <string.h>

enum { PLACES = 16384, PROBES = 64, BYTES = 1 << 20 };

/* Without a lock, which a fork could leave taken. A place is 0, or an offset in the bytes. */
static uint32_t places[PLACES];
static char bytes[BYTES];
static size_t used = 1;

static const char further[] = "(further names)";

static uint32_t copy(const char *text, size_t length) {
  if (__atomic_load_n(&used, __ATOMIC_RELAXED) >= BYTES) return 0;
  size_t at = __atomic_fetch_add(&used, length + 1, __ATOMIC_RELAXED);
  if (at + length >= BYTES) return 0;
  memcpy(bytes + at, text, length);
  return (uint32_t)at;
}

const char *keep_text(const char *text) {
  if (!text) return NULL;
  size_t length = strnlen(text, GOIPM_RANGE_NAME - 1);
  uint64_t hash = 0;
  for (size_t i = 0; i < length; i++) hash = (hash + (unsigned char)text[i]) * UINT64_C(0x9e3779b97f4a7c15);
  for (uint32_t probe = 0, mine = 0; probe < PROBES; probe++) {
    uint32_t *place = &places[((hash >> 40) + probe) % PLACES], found = __atomic_load_n(place, __ATOMIC_ACQUIRE);
    if (!found) {
      if (!mine && !(mine = copy(text, length))) break;
      if (__atomic_compare_exchange_n(place, &found, mine, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return bytes + mine;
    }
    if (strncmp(bytes + found, text, length) == 0 && !bytes[found + length]) return bytes + found;
  }
  return further;
}

const char *kept_text(const void *handle) {
  return handle == further || (uintptr_t)handle - (uintptr_t)bytes < BYTES ? handle : NULL;
}

/* Not by wcstombs, which follows the program's locale. */
const char *narrow_text(const wchar_t *text, char room[GOIPM_RANGE_NAME]) {
  static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
  if (!text) return NULL;
  size_t length = 0;
  for (; *text; text++) {
    uint32_t c = (uint32_t)*text;
    if (c > 0x10ffff || (c >= 0xd800 && c < 0xe000)) c = 0xfffd;
    unsigned more = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
    if (length + more + 1 >= GOIPM_RANGE_NAME) break;
    room[length++] = (char)(leads[more] | c >> 6 * more);
    while (more--) room[length++] = (char)(0x80 | (c >> 6 * more & 0x3f));
  }
  room[length] = 0;
  return room;
}
