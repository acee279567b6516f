#include "python_frames.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The offsets in an ordinary 64-bit build, as in modules/sampler/python. */
static const struct layout {
  const char *version;
  bool has_cframe;
  unsigned current, in_cframe;                 /* from the thread to its frame, perhaps by way of a _PyCFrame */
  unsigned previous, code, instruction, owner; /* in a frame */
  unsigned bytecode;                           /* in a code object */
  bool trampoline;                             /* a frame with static code lies above each __init__ */
} layouts[] = {
    {"3.11.", true, 56, 8, 48, 32, 56, 69, 184, false},
    {"3.12.", true, 56, 0, 8, 0, 56, 70, 192, false},
    {"3.13.", false, 72, 0, 8, 0, 56, 70, 200, true},
    {"3.14.", false, 72, 0, 8, 0, 56, 74, 208, true},
};

static struct layout layout;
static uintptr_t static_start, static_end; /* of the interpreter's file, if it has a trampoline */
static bool trusted;

static void find_layout(void) {
  const char *(*get_version)(void) = (const char *(*)(void))dlsym(RTLD_DEFAULT, "Py_GetVersion");
  const char *version = get_version ? get_version() : "";
  dlerror();
  for (size_t i = 0; i < sizeof layouts / sizeof *layouts && !strstr(version, "free-threading"); i++)
    if (strncmp(version, layouts[i].version, strlen(layouts[i].version)) == 0) layout = layouts[i];
  if (!layout.trampoline) return;
  size_t count;
  struct goipm_object *objects = goipm_list_objects(&count);
  for (size_t i = 0; i < count; i++) {
    if ((uintptr_t)version < objects[i].start || (uintptr_t)version >= objects[i].end) continue;
    static_start = objects[i].start;
    static_end = objects[i].end;
  }
  free(objects);
}

GOIPM_ALWAYS_INLINE uintptr_t word_at(uintptr_t address, bool wary) {
  return !wary || (address % 8 == 0 && goipm_readable((void *)address)) ? *(const uintptr_t *)address : 0;
}

GOIPM_ALWAYS_INLINE unsigned read_frames(const void *thread, struct position *positions, unsigned most, bool wary) {
  enum { FIRST_HIDDEN_OWNER = 3, TAGS = 3 };
  uintptr_t frame = word_at((uintptr_t)thread + layout.current, wary);
  if (frame && layout.has_cframe) frame = word_at(frame + layout.in_cframe, wary);
  unsigned count = 0;
  for (unsigned steps = 0; frame && count < most; frame = word_at(frame + layout.previous, wary)) {
    if (wary && (++steps > 4 * most || !goipm_readable((void *)(frame + layout.owner)))) return 0;
    uintptr_t code = word_at(frame + layout.code, wary) & ~(uintptr_t)TAGS;
    if (*(const uint8_t *)(frame + layout.owner) >= FIRST_HIDDEN_OWNER || (code >= static_start && code < static_end))
      continue;
    positions[count++] =
        (struct position){(void *)code, word_at(frame + layout.instruction, wary) - code - layout.bytecode};
  }
  return count;
}

unsigned python_read_frames(const void *thread, struct position *positions, unsigned most) {
  return __atomic_load_n(&trusted, __ATOMIC_ACQUIRE) ? read_frames(thread, positions, most, false) : 0;
}

void python_try_frames(const void *thread, const struct position *expected, unsigned count, unsigned most) {
  enum { TRIES = 4 }; /* Python's functions leave out a frame that has not begun to run */
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static unsigned tries;
  if (__atomic_load_n(&trusted, __ATOMIC_RELAXED) || __atomic_load_n(&tries, __ATOMIC_RELAXED) >= TRIES) return;
  __atomic_fetch_add(&tries, 1, __ATOMIC_RELAXED);
  pthread_once(&once, find_layout);
  struct position found[GOIPM_DEEPEST_PATH + 1];
  if (!layout.version || read_frames(thread, found, most, true) != count) return;
  for (unsigned i = 0; i < count; i++)
    if (found[i].code != expected[i].code || found[i].offset != expected[i].offset) return;
  __atomic_store_n(&trusted, true, __ATOMIC_RELEASE);
}
