/* A region's border. The core handles all that is new, rare or out of turn, and says how long it need not be asked. */
#include "region.h"

#include <errno.h>
#include <sys/mman.h>

#include "goipm_core.h"

/* It passes to the slot's next thread. */
struct marker {
  struct goipm_constants constants;
  struct goipm_borders borders;
};

static struct marker *markers[GOIPM_MAX_THREADS];

/* borders.Clock has the same two. */
static void start_clock(uint64_t address, uint64_t now) {
  struct goipm_region_clock *clock = (struct goipm_region_clock *)address;
  if (clock && __atomic_fetch_add(&clock->inside, 1, __ATOMIC_ACQ_REL) == 0)
    __atomic_store_n(&clock->since, now > clock->since ? now : clock->since, __ATOMIC_RELAXED);
}

static void stop_clock(uint64_t address, uint64_t now) {
  struct goipm_region_clock *clock = (struct goipm_region_clock *)address;
  if (!clock) return;
  __atomic_fetch_add(&clock->exits, 1, __ATOMIC_RELAXED);
  uint64_t inside = __atomic_load_n(&clock->inside, __ATOMIC_ACQUIRE);
  while (inside) {
    uint64_t since = clock->since;
    if (inside == 1 && now > since) {
      __atomic_store_n(&clock->since, now, __ATOMIC_RELAXED);
      __atomic_store_n(&clock->wall, clock->wall + (now - since), __ATOMIC_RELAXED);
    }
    if (__atomic_compare_exchange_n(&clock->inside, &inside, inside - 1, true, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
      break;
  }
}

/* NULL if only the core can tell. */
static const struct goipm_known_region *find(uint32_t parent, uint64_t name) {
  static const struct goipm_known_region not_apart;
  const struct goipm_region_table *table = &goipm_region_table;
  for (uint32_t place = (uint32_t)name + parent;; place++) {
    const struct goipm_known_region *known = &table->known[place & table->mask];
    if (!__atomic_load_n(&known->clock, __ATOMIC_ACQUIRE)) break;
    if (known->name == name && known->parent == parent) return known;
  }
  if (parent) return __atomic_load_n(&table->crowded, __ATOMIC_RELAXED) ? &not_apart : NULL;
  return __atomic_load_n(&table->further.clock, __ATOMIC_ACQUIRE) ? &table->further : NULL;
}

static bool enter(struct goipm_borders *borders, uint64_t name, uint64_t now, bool is_main) {
  uint32_t depth = borders->depth, own = borders->own;
  if (depth >= borders->room) return false;
  uint64_t suspended = depth == 0 ? borders->switched : 0;
  struct goipm_quick_frame *frame = &borders->frames[depth];
  *frame = (struct goipm_quick_frame){.name = name, .entered = now, .region = own, .outer = own};
  if (depth < borders->shown) {
    const struct goipm_known_region *known = find(suspended ? 0 : own, name);
    if (!known) return false;
    const struct goipm_region_clock *clock = (const struct goipm_region_clock *)known->clock;
    if (clock) {
      if (!(__atomic_load_n(&clock->quick, __ATOMIC_RELAXED) & (is_main ? GOIPM_BY_STARTER : GOIPM_BY_OTHER)))
        return false;
      frame->clock = known->clock;
      frame->region = known->region;
    }
  }
  stop_clock(suspended, now);
  start_clock(frame->clock, now);
  __atomic_store_n(&borders->own, frame->region, __ATOMIC_RELAXED);
  __atomic_store_n(&borders->depth, depth + 1, __ATOMIC_RELEASE);
  return true;
}

static bool leave(struct goipm_borders *borders, uint64_t name, uint64_t now) {
  uint32_t depth = borders->depth;
  if (depth == 0 || borders->frames[depth - 1].name != name) return false;
  const struct goipm_quick_frame *frame = &borders->frames[depth - 1];
  __atomic_store_n(&borders->depth, depth - 1, __ATOMIC_RELAXED);
  __atomic_store_n(&borders->own, frame->outer, __ATOMIC_RELAXED);
  stop_clock(frame->clock, now);
  if (depth == 1) start_clock(borders->switched, now);
  return true;
}

static void follow_or_lead(const struct goipm_borders *borders) {
  goipm_local.region = borders->own ? &borders->own : &goipm_region_table.followed;
}

static bool pass_quickly(struct goipm_borders *borders, int level, uint64_t name, bool is_main) {
  uint64_t now = goipm_ticks(), after = now - borders->began;
  uint32_t used = borders->used, before = borders->own;
  if (after >= borders->span || used >= GOIPM_MOVES || !__atomic_load_n(&goipm_region_table.open, __ATOMIC_RELAXED))
    return false;
  if (!(level > 0 ? enter(borders, name, now, is_main) : leave(borders, name, now))) return false;
  if (borders->own == before) return true;
  if (is_main) __atomic_store_n(&goipm_region_table.followed, borders->own, __ATOMIC_RELAXED);
  follow_or_lead(borders);
  borders->moves[used] = (struct goipm_move){(uint32_t)after, (uint16_t)borders->own, (uint16_t)*goipm_local.region};
  __atomic_store_n(&borders->used, used + 1, __ATOMIC_RELEASE);
  return true;
}

static struct marker *marker_of(const struct goipm_thread *thread) {
  if (!markers[thread->slot]) {
    void *memory = mmap(NULL, sizeof(struct marker), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory != MAP_FAILED) markers[thread->slot] = memory;
  }
  return markers[thread->slot];
}

__attribute__((noinline)) static void ask_core(enum goipm_op op, int level, const char *name, size_t length,
                                               bool may_be_constant) {
  char copy[GOIPM_LONGEST_NAME + 1];
  goipm_copy_name(copy, name, length);
  int saved = errno;
  struct goipm_thread *thread = goipm_attach();
  struct marker *marker = thread ? marker_of(thread) : NULL;
  if (marker) {
    struct goipm_border_data data = {&goipm_region_table, &marker->borders};
    goipm_gate((struct goipm_message){.op = op, .thread = thread, .value = level, .text = copy, .data = &data});
    follow_or_lead(&marker->borders);
    if (may_be_constant && length && marker->borders.span) goipm_note_constant(&marker->constants, name);
  }
  errno = saved;
}

static void pass(enum goipm_op op, int level, const char *name, size_t limit) {
  const struct goipm_header *header = goipm_header;
  if (!header) return;
  const struct goipm_thread *thread = goipm_local.thread;
  struct marker *marker = thread ? markers[thread->slot] : NULL;
  uint64_t hash;
  size_t length = level ? goipm_read_name(name, limit, marker ? &marker->constants : NULL, &hash) : 0;
  if (length && marker && pass_quickly(&marker->borders, level, hash, thread->slot == header->main)) return;
  if (length || op == GOIPM_OP_PCONTROL) ask_core(op, level, name, length, true);
}

void goipm_pass_border(int level, const struct goipm_name *name) {
  const struct goipm_header *header = goipm_header;
  if (!header) return;
  const struct goipm_thread *thread = goipm_local.thread;
  struct marker *marker = thread ? markers[thread->slot] : NULL;
  if (marker && pass_quickly(&marker->borders, level, name->hash, thread->slot == header->main)) return;
  ask_core(GOIPM_OP_REGION, level, name->text, name->length, false);
}

void goipm_region(int level, const char *name, size_t limit) {
  if (level == 1 || level == -1) pass(GOIPM_OP_REGION, level, name, limit);
}

void goipm_pcontrol(int level, const char *name, size_t limit) {
  if (level >= -1 && level <= 1) pass(GOIPM_OP_PCONTROL, level, name, limit);
}
