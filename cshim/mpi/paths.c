/* The table of frames in the state file, which all threads add to without a lock. */
#include "paths.h"

#include "call.h"

unsigned path_depth;
static uint64_t *frames;

void paths_start(void) {
  struct goipm_section *section;
  for (size_t i = 0; !frames && (section = goipm_state_section(i)); i++) {
    if (section->kind != GOIPM_SECTION_PATHS) continue;
    frames = (uint64_t *)(section + 1);
    __atomic_store_n(&path_depth, section->index, __ATOMIC_RELEASE);
  }
}

/* Returns the frame's site, or 0 without room. */
static uintptr_t intern(uintptr_t site, uintptr_t caller) {
  uint64_t frame = site | (uint64_t)caller << GOIPM_FRAME_SITE_BITS;
  if (site >> GOIPM_FRAME_SITE_BITS) return 0;
  for (size_t place = scatter(frame) >> 40;; place++) {
    uint64_t *slot = &frames[place % GOIPM_FRAMES], found = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    if (!found && __atomic_load_n(&goipm_frames_used, __ATOMIC_RELAXED) >= GOIPM_FRAMES / 4 * 3) return 0;
    if (!found && __atomic_compare_exchange_n(slot, &found, frame, false, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE)) {
      __atomic_fetch_add(&goipm_frames_used, 1, __ATOMIC_RELAXED);
      found = frame;
    }
    if (found == frame) return GOIPM_FIRST_FRAME + place % GOIPM_FRAMES;
  }
}

uintptr_t path_of(const uintptr_t *sites, unsigned count, bool cut) {
  if (count == 1 && cut) return sites[0];
  uintptr_t path = cut ? GOIPM_CUT : 0;
  while (count-- > 0 && (path = intern(sites[count], path))) continue;
  if (path) return path;
  struct goipm_header *header = goipm_header;
  if (header && !(header->flags & GOIPM_FLAG_LOST_PATHS))
    __atomic_fetch_or(&header->flags, GOIPM_FLAG_LOST_PATHS, __ATOMIC_RELAXED);
  return sites[0];
}

uintptr_t goipm_walk(uintptr_t site, uintptr_t sp, uintptr_t bp) {
  static bool started;
  if (goipm_unlikely(!__atomic_load_n(&started, __ATOMIC_ACQUIRE))) {
    paths_start();
    __atomic_store_n(&started, true, __ATOMIC_RELEASE);
  }
  return (void)sp, path_depth ? walked_path(site, sp, bp) : site;
}
