/* The walk up the stack. Its outcome depends only on where it starts and on the words that it reads, so a thread
   remembers those: a path that was seen before costs one comparison for each. Return addresses alone would not do,
   since stale ones survive in the room that alloca has taken. */
#include "paths.h"

#if defined(__x86_64__)
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "call.h"
#include "goipm_stack.h"
#include "rules.h"

/* Other functions' frames are read. */
#define READS_STACK __attribute__((no_sanitize("address", "thread")))

enum {
  RULE_BITS = 13,
  RULES = 1 << RULE_BITS,
  LINK_BITS = 13,
  LINKS = 1 << LINK_BITS,
  CHECKS = 16384,
  UNSHOWN = 6, /* frames that are walked beyond the depth, since libc's outermost and our own are left out */
  LONGEST_WALK = GOIPM_DEEPEST_PATH + UNSHOWN,
  MOST_READS = 3 * LONGEST_WALK + 1,
};

/* A word that a walk has read. A list of them ends with no place, and the path as the value. */
struct check {
  const uintptr_t *place;
  uintptr_t value;
};

/* Leads to a list of checks: from a stack pointer and a return address, or from a check and the other value found. */
struct link {
  uintptr_t from, value;
  const struct check *to;
};

struct goipm_walker {
  uintptr_t bp; /* where the walk starts; in memory, so that it is checked like a saved one */
  /* The thread's own stack, on which alone it walks, reaches from low to high, and at most down to floor. */
  uintptr_t floor, low, high;
  unsigned rules_used, links_used, checks_used;
  uintptr_t sites[LONGEST_WALK];
  struct link links[LINKS];
  struct known_rule {
    uintptr_t return_address;
    struct rule rule;
  } rules[RULES];
  struct check checks[CHECKS];
};

/* ---- The thread's stack ---- */

static void find_stack(struct goipm_walker *w) {
  pthread_attr_t attributes;
  void *low = NULL;
  size_t size = 0;
  if (goipm_local.thread->tid == getpid()) {
    w->floor = 0;
    w->low = w->high = getauxval(AT_RANDOM); /* the kernel puts these bytes above the first frame */
    return;
  }
  if (!goipm_find_stack(&low, &size) && pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
  }
  w->floor = w->low = (uintptr_t)low;
  w->high = w->low + size;
}

/* The main thread's stack grows, and without a limit the heap may grow towards it. The kernel keeps a gap between. */
static bool is_own_stack(struct goipm_walker *w, uintptr_t address) {
  uintptr_t page = address & -(uintptr_t)4096;
  if (address < w->floor || address >= w->high) return false;
  if (address >= w->low) return true;
  int saved = errno;
  bool unbroken = syscall(SYS_msync, page, w->low - page, MS_ASYNC) == 0;
  errno = saved;
  if (unbroken) w->low = page;
  if (!unbroken) w->floor = page + 4096;
  return unbroken;
}

/* ---- The walk ---- */

static struct rule rule_for(struct goipm_walker *w, uintptr_t return_address) {
  if (w->rules_used == RULES / 4 * 3) {
    memset(w->rules, 0, sizeof w->rules);
    w->rules_used = 0;
  }
  size_t place = scatter(return_address) >> (64 - RULE_BITS);
  while (w->rules[place].return_address && w->rules[place].return_address != return_address)
    place = (place + 1) % RULES;
  if (w->rules[place].return_address != return_address) {
    w->rules_used++;
    w->rules[place] = (struct known_rule){return_address, rule_at(return_address)};
  }
  return w->rules[place].rule;
}

struct walk {
  struct goipm_walker *walker;
  uintptr_t sp;
  const uintptr_t *bp; /* where the frame's rbp is to be found; NULL if nowhere */
  struct check *next;  /* takes the next word that is read */
};

/* NULL unless the address is that of a word in the frames that are yet to be walked. */
static const uintptr_t *on_stack(const struct walk *walk, uintptr_t address) {
  return address % 8 == 0 && address >= walk->sp && address <= walk->walker->high - 8 ? (uintptr_t *)address : NULL;
}

READS_STACK static uintptr_t read_word(struct walk *walk, const uintptr_t *place) {
  if (!place) return 0;
  *walk->next = (struct check){place, *place};
  return walk->next++->value;
}

/* Moves to the caller's frame, and returns the address that the call returns to, or 0. */
static uintptr_t step_out(struct walk *walk, struct rule rule) {
  if (rule.frame < FROM_SP) return 0;
  uintptr_t bp = rule.frame != FROM_SP || rule.bp == BP_AT_BP ? read_word(walk, walk->bp) : 0;
  uintptr_t frame = (rule.frame == FROM_SP ? walk->sp : bp) + rule.frame_offset;
  if (rule.frame == THROUGH_BP) frame = read_word(walk, on_stack(walk, frame));
  if (rule.bp != BP_UNCHANGED)
    walk->bp = rule.bp == BP_LOST ? NULL : on_stack(walk, (rule.bp == BP_AT_BP ? bp : frame) + rule.bp_offset);
  uintptr_t return_address = read_word(walk, on_stack(walk, frame - 8));
  walk->sp = frame;
  return return_address;
}

/* Returns the path. The frames above main, or above a thread's first function, are neither shown nor checked. */
static uintptr_t walk_from(struct walk *walk, uintptr_t address) {
  struct goipm_walker *w = walk->walker;
  struct check *before_libc = NULL;
  unsigned count = 0, of_program = 0;
  bool cut = true;
  for (unsigned frames = 0; address && frames < path_depth + UNSHOWN; frames++) {
    struct rule rule = rule_for(w, address);
    if (frames > 0 && rule.frame == NO_CALLER) break;
    if (frames > 0 && rule.frame == OUTERMOST) {
      count = of_program;
      cut = false;
      if (before_libc) walk->next = before_libc;
      break;
    }
    if (frames == 0 || rule.owner != OF_PROFILER) w->sites[count++] = address;
    if (frames == 0 || rule.owner == OF_PROGRAM) {
      of_program = count;
      before_libc = NULL;
    } else if (rule.owner == OF_LIBC && !before_libc) {
      before_libc = walk->next;
    }
    address = step_out(walk, rule);
  }
  return path_of(w->sites, count < path_depth ? count : path_depth, cut || count > path_depth);
}

/* ---- What a thread remembers ---- */

GOIPM_ALWAYS_INLINE struct link *link_for(struct goipm_walker *w, uintptr_t from, uintptr_t value) {
  size_t place = scatter(value ^ from << 17) >> (64 - LINK_BITS);
  while (goipm_unlikely((w->links[place].from != from || w->links[place].value != value) && w->links[place].to))
    place = (place + 1) % LINKS;
  return &w->links[place];
}

static void forget_paths(struct goipm_walker *w) {
  if (w->links_used) memset(w->links, 0, sizeof w->links);
  w->links_used = w->checks_used = 0;
}

/* Walks, and links the checks that remain after the one that failed, if any did. */
static __attribute__((noinline)) uintptr_t learn(struct goipm_walker *w, uintptr_t site, uintptr_t sp,
                                                 const struct check *failed) {
  if (!is_own_stack(w, sp - 8)) return site;
  if (w->links_used == LINKS / 2 || w->checks_used > CHECKS - MOST_READS) {
    forget_paths(w);
    failed = NULL;
  }
  struct check *first = &w->checks[w->checks_used], *rest = first;
  struct walk walk = {w, sp, &w->bp, first};
  uintptr_t path = walk_from(&walk, site);
  struct link link = {sp, site, first};
  if (failed) {
    while (rest < walk.next && rest->place != failed->place) rest++;
    if (rest == walk.next) return path;
    link = (struct link){(uintptr_t)failed | 1, rest++->value, first};
  }
  *walk.next++ = (struct check){NULL, path};
  memmove(first, rest, (walk.next - rest) * sizeof *rest);
  w->checks_used += walk.next - rest;
  w->links_used++;
  *link_for(w, link.from, link.value) = link;
  return path;
}

READS_STACK GOIPM_ALWAYS_INLINE uintptr_t recall(struct goipm_walker *w, uintptr_t site, uintptr_t sp, uintptr_t bp) {
  const struct check *failed = NULL;
  w->bp = bp;
  for (const struct check *check = link_for(w, sp, site)->to; goipm_likely(check);) {
    while (check->place && goipm_likely(*check->place == check->value)) check++;
    if (!check->place) return check->value;
    failed = check;
    check = link_for(w, (uintptr_t)check | 1, *check->place)->to;
  }
  return learn(w, site, sp, failed);
}

/* A walker passes to the slot's next thread, with what is true of the code and, on the same stack, of that too. */
static struct goipm_walker *own_walker(void) {
  struct goipm_walker **kept = &caches_of(goipm_local.thread)->walker;
  int saved = errno;
  if (!*kept) *kept = mmap(NULL, sizeof **kept, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (*kept != MAP_FAILED) {
    uintptr_t low = (*kept)->low, high = (*kept)->high;
    find_stack(*kept);
    if (low != (*kept)->low || high != (*kept)->high) forget_paths(*kept);
    goipm_local.walker = *kept;
  }
  errno = saved;
  return goipm_local.walker;
}

/* For a thread's first call, and for one whose binding was entered deeper in the stack than any before. */
READS_STACK static __attribute__((noinline)) uintptr_t from_origin(uintptr_t site, uintptr_t sp, uintptr_t bp) {
  if (site < GOIPM_NAMED_SITES) return site;
  struct goipm_walker *w = goipm_local.walker ?: own_walker();
  if (!w) return site;
  if (goipm_local.returns_to != site) {
    const uintptr_t *entered = (const uintptr_t *)goipm_local.binding_sp;
    if (goipm_local.binding_sp < sp || !is_own_stack(w, (uintptr_t)entered) || *entered != site) return site;
    sp = (uintptr_t)(entered + 1);
    bp = goipm_local.binding_bp;
  }
  return recall(w, site, sp, bp);
}

READS_STACK uintptr_t walked_path(uintptr_t site, uintptr_t sp, uintptr_t bp) {
  struct goipm_walker *w = goipm_local.walker;
  uintptr_t returns_to = goipm_local.returns_to = ((const uintptr_t *)sp)[-1];
  if (goipm_unlikely(!w)) return from_origin(site, sp, bp);
  if (goipm_unlikely(returns_to != site)) { /* it came through a binding, which entry.S saw being entered */
    uintptr_t entered = goipm_local.binding_sp;
    if (entered < sp || entered < w->low || entered >= w->high || *(const uintptr_t *)entered != site)
      return from_origin(site, sp, bp);
    sp = entered + 8;
    bp = goipm_local.binding_bp;
  }
  return recall(w, site, sp, bp);
}
#endif
