/* Keeps each thread's open ranges, and makes regions of them that nest. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "goipm_ranges.h"
#include "region.h"

enum { DEEPEST = 64, MOST_STRAYS = 64 };
_Static_assert(GOIPM_RANGE_NAME == GOIPM_LONGEST_NAME + 1, "a range's name is a region's");

struct range {
  const void *domain;
  uint64_t id; /* 0 for one that was pushed */
  struct goipm_name name;
  bool entered; /* as a region */
  bool ended;
  char text[GOIPM_RANGE_NAME];
};

struct stack {
  uint32_t depth;
  uint32_t overflow; /* pushes that found no room */
  uint32_t strays;   /* how many it has heard of */
  bool untidy;       /* some range has ended and is still here */
  struct range ranges[DEEPEST];
};

static __thread struct stack *own __attribute__((tls_model("initial-exec")));
static pthread_key_t ending;
static bool has_key;

/* ---- Names whose ranges have ended on another thread, or overlapped each other ---- */

/* An id has its name's tag above a serial number, which is 0 if the range is no region. */
static uint32_t tag_of(uint64_t id) { return id >> 32; }

static uint32_t strays[MOST_STRAYS], stray_count;

/* Once the list is full, all are. */
static bool is_stray(uint32_t tag) {
  for (size_t i = 0; i < MOST_STRAYS; i++) {
    uint32_t listed = __atomic_load_n(&strays[i], __ATOMIC_RELAXED);
    if (!listed || listed == tag) return listed;
  }
  return true;
}

static void add_stray(uint32_t tag, const char *warning) {
  for (size_t i = 0; i < MOST_STRAYS; i++) {
    uint32_t listed = 0;
    if (__atomic_compare_exchange_n(&strays[i], &listed, tag, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
      __atomic_add_fetch(&stray_count, 1, __ATOMIC_RELEASE);
      if (goipm_header && !goipm_local.inside) goipm_warn(warning);
      return;
    }
    if (listed == tag) return;
  }
}

void goipm_range_left_out(const char *prefix) {
  static bool said;
  if (__atomic_load_n(&said, __ATOMIC_RELAXED) || !goipm_header || goipm_local.inside || goipm_local.helper ||
      __atomic_exchange_n(&said, true, __ATOMIC_RELAXED))
    return;
  int saved = errno;
  char line[2 * GOIPM_RANGE_NAME];
  snprintf(line, sizeof line,
           "the ranges of NVTX's named domains, such as \"%s...\", are regions only under IPM_NVTX=1", prefix);
  goipm_warn(line);
  errno = saved;
}

/* ---- The stack ---- */

static void release(void *stack) {
  own = NULL;
  munmap(stack, sizeof *own);
}

static void make_key(void) { has_key = pthread_key_create(&ending, release) == 0; }

static struct stack *make_stack(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  int saved = errno;
  pthread_once(&once, make_key);
  void *made = MAP_FAILED;
  if (has_key) made = mmap(NULL, sizeof *own, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (made != MAP_FAILED) pthread_setspecific(ending, own = made);
  errno = saved;
  return own;
}

/* Leaves the ranges that have ended. Those that began inside one and go on are left with it, and entered again. */
static void tidy(struct stack *stack) {
  uint32_t heard = __atomic_load_n(&stray_count, __ATOMIC_ACQUIRE);
  for (uint32_t i = 0; heard != stack->strays && i < stack->depth; i++) {
    struct range *range = &stack->ranges[i];
    if (range->id && is_stray(tag_of(range->id))) stack->untidy = range->ended = true;
  }
  stack->strays = heard;
  if (!stack->untidy || goipm_local.inside) return; /* no region changes during a call of MPI */
  uint32_t kept = 0;
  while (kept < stack->depth && !stack->ranges[kept].ended) kept++;
  bool moves = false;
  for (uint32_t i = kept; i < stack->depth; i++) moves |= stack->ranges[i].ended && stack->ranges[i].entered;
  for (uint32_t i = stack->depth; moves && i-- > kept;)
    if (stack->ranges[i].entered) goipm_pass_border(-1, &stack->ranges[i].name);
  for (uint32_t i = kept; i < stack->depth; i++) {
    if (stack->ranges[i].ended) continue;
    struct range *range = &stack->ranges[kept++];
    *range = stack->ranges[i];
    range->name.text = range->text;
    if (moves && range->entered) goipm_pass_border(1, &range->name);
  }
  stack->depth = kept;
  stack->untidy = false;
}

static size_t append(char *text, size_t length, const char *more) {
  for (; more && *more && length < GOIPM_LONGEST_NAME; more++)
    text[length++] = (unsigned char)*more < ' ' || *more == 0x7f ? ' ' : *more;
  return length;
}

/* Fills in the place above the open ranges; NULL if there is none. */
static struct range *prepare(struct stack *stack, const char *prefix, const char *name) {
  tidy(stack);
  if (stack->depth == DEEPEST) return NULL;
  struct range *range = &stack->ranges[stack->depth];
  size_t length = name && *name ? append(range->text, append(range->text, 0, prefix), name) : 0;
  while (length > 0 && range->text[length - 1] == ' ') length--;
  range->name = (struct goipm_name){range->text, length, goipm_hash_name(range->text, length)};
  range->entered = length && goipm_header && !goipm_local.inside && !goipm_local.helper;
  range->ended = false;
  return range;
}

static void end(struct stack *stack, struct range *range) {
  stack->untidy = range->ended = true;
  tidy(stack);
}

void goipm_range_push(const void *domain, const char *prefix, const char *name) {
  struct stack *stack = own ?: make_stack();
  if (!stack) return;
  struct range *range = stack->overflow ? NULL : prepare(stack, prefix, name);
  if (!range) {
    stack->overflow++;
    return;
  }
  range->domain = domain;
  range->id = 0;
  stack->depth++;
  if (range->entered) goipm_pass_border(1, &range->name);
}

void goipm_range_pop(const void *domain) {
  struct stack *stack = own;
  if (!stack) return;
  if (stack->overflow) {
    stack->overflow--;
    return;
  }
  for (uint32_t i = stack->depth; i-- > 0;) {
    struct range *range = &stack->ranges[i];
    if (range->id || range->ended || range->domain != domain) continue;
    end(stack, range);
    return;
  }
}

uint64_t goipm_range_start(const char *prefix, const char *name) {
  static const uint64_t no_region = UINT64_C(1) << 32;
  static uint32_t serial;
  struct stack *stack = own ?: make_stack();
  struct range *range = stack ? prepare(stack, prefix, name) : NULL;
  if (!range || !range->entered) return no_region;
  uint64_t tag = tag_of(range->name.hash) | 1;
  if (is_stray(tag)) return no_region;
  range->id = tag << 32 | __atomic_add_fetch(&serial, 2, __ATOMIC_RELAXED) | 1;
  stack->depth++;
  goipm_pass_border(1, &range->name);
  return range->id;
}

void goipm_range_end(uint64_t id) {
  if ((uint32_t)id == 0) return;
  struct stack *stack = own;
  for (uint32_t i = stack ? stack->depth : 0; i-- > 0;) {
    struct range *range = &stack->ranges[i];
    if (range->id != id) continue;
    for (const struct range *later = range + 1; later < stack->ranges + stack->depth; later++) {
      if (tag_of(later->id) == tag_of(id))
        add_stray(tag_of(id), "NVTX ranges of one name overlapped, which regions cannot; the later ones are left out");
    }
    end(stack, range);
    return;
  }
  add_stray(tag_of(id),
            "an NVTX range was ended by another thread than started it; its region's time is too long, and later "
            "ranges of that name are left out");
}
