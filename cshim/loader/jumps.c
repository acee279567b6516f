/* Calls of MPI that never return, because an error handler, another callback or a signal handler has jumped or thrown
   out of them. Such a call ends at that moment, or else all that the thread did later would be taken for MPI's doing.
   longjmp is interposed, and the unwinder tells the wrappers of an exception. Other ways out, such as setcontext, show
   only at the thread's next call. */
#include "jumps.h"

#include <dlfcn.h>
#include <errno.h>

#include "../base/dynamic.h"
#include "goipm_mpi.h"

static bool is_in_mpi(void) { return goipm_local.inside && goipm_local.inside != UINTPTR_MAX; }

/* NULL in a call of the life cycle, which has no event yet. */
static struct goipm_event *event_in_progress(void) {
  struct goipm_thread *thread = goipm_local.thread;
  struct goipm_event *event = thread && thread->used < GOIPM_BATCH ? &thread->events[thread->used] : NULL;
  return event && event->start && !event->end ? event : NULL;
}

bool goipm_is_in_overhead(void) { return goipm_local.inside && !(is_in_mpi() && event_in_progress()); }

static bool broken_off;

bool goipm_call_was_broken_off(void) { return __atomic_load_n(&broken_off, __ATOMIC_RELAXED); }

/* This may run in a signal handler, so a buffer that it fills is left for the next call to drain. */
static void end_call(bool just_now) {
  struct goipm_thread *thread = goipm_local.thread;
  struct goipm_event *event = event_in_progress();
  if (event) {
    if (goipm_local.raised_in != event->start && event->call != GOIPM_MPI_Reduce_local)
      __atomic_store_n(&broken_off, true, __ATOMIC_RELAXED);
    event->end = just_now ? goipm_ticks() : event->start;
    thread->mpi += event->end - event->start;
    __atomic_store_n(&thread->used, thread->used + 1, __ATOMIC_RELEASE);
    if (!goipm_local.binding_site) goipm_local.binding_site = GOIPM_NO_BINDING;
  }
  goipm_local.inside = 0;
}

/* ---- At the next call ---- */

/* Whether other frames have since taken the place of the call's return address. */
static bool is_overwritten(const struct goipm_event *event, uintptr_t stack) {
#if defined(__x86_64__)
  enum { SMALLEST_STACK = 16 << 10 }; /* further off, it may be a coroutine's that has been freed */
  const uintptr_t *place = (const uintptr_t *)goipm_local.inside - 1;
  if (goipm_local.inside - stack >= SMALLEST_STACK && !goipm_readable(place)) return true;
  return *place != event->site && *place != goipm_local.returns_to;
#else
  return (void)event, (void)stack, false;
#endif
}

/* A fiber has given way inside a call, which may yet go on. */
static void drop_call(void) {
  static bool warned;
  struct goipm_header *header = goipm_header;
  if (!header) return;
  __atomic_fetch_add(&header->dropped, 1, __ATOMIC_RELAXED);
  if (!__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED))
    goipm_warn("a thread switched stacks inside an MPI call; its calls until that one returned were dropped");
}

void goipm_check_inside(uintptr_t stack) {
  enum { SAME_STACK = 64 << 10, DEEPEST_CALL = 1 << 20 };
  if (!is_in_mpi()) return;
  const struct goipm_event *event = event_in_progress();
  if (stack - goipm_local.inside < SAME_STACK || (event && is_overwritten(event, stack))) return end_call(false);
  if (!event) return;
  if (goipm_local.inside - stack > DEEPEST_CALL) return drop_call();
  if (goipm_local.nested_in != event->start || stack > goipm_local.nested) goipm_local.nested = stack;
  goipm_local.nested_in = event->start;
}

/* ---- Exceptions ---- */

/* Whether the wrapper that is being unwound is that of a call inside another. The callback that made it may yet catch
   the exception. Only the unwinder at work can read its context, and one that is linked statically cannot be asked. */
static bool unwinds_nested_call(const void *unwinder, void *context) {
  static const char name[] = "_Unwind_GetCFA";
  const struct goipm_event *event = event_in_progress();
  struct dl_phdr_info object;
  if (!event || event->start != goipm_local.nested_in || !goipm_object_at(unwinder, &object)) return false;
  struct goipm_dynamic dynamic = goipm_read_dynamic(object.dlpi_addr, goipm_dynamic_section(&object));
  const ElfW(Sym) *symbol = goipm_definition(&dynamic, name, goipm_gnu_hash(name));
  return symbol && ((uintptr_t(*)(void *))(dynamic.bias + symbol->st_value))(context) < goipm_local.nested;
}

void goipm_unwinding(const void *unwinder, void *context) {
  if (is_in_mpi() && !unwinds_nested_call(unwinder, context)) end_call(true);
}

/* ---- longjmp ---- */

/* Not from setjmp.h, which renames the functions that are defined here. */
typedef uintptr_t jump_buffer[64];
typedef void jump_function(jump_buffer, int);
GOIPM_API int _setjmp(jump_buffer) __attribute__((returns_twice));

/* glibc keeps a buffer's stack pointer in this word, combined with the process's secret by exclusive or. */
static uintptr_t disguised_stack(const jump_buffer buffer) {
#if defined(__x86_64__)
  return buffer[6] >> 17 | buffer[6] << 47;
#else
  return buffer[13];
#endif
}

static __attribute__((noinline)) uintptr_t secret(void) {
  jump_buffer here;
  uintptr_t stack;
  _setjmp(here);
#if defined(__x86_64__)
  __asm__ volatile("mov %%rsp, %0" : "=r"(stack));
#else
  __asm__ volatile("mov %0, sp" : "=r"(stack));
#endif
  return disguised_stack(here) ^ stack;
}

static __attribute__((noinline)) bool is_the_secret(uintptr_t guess) {
  volatile uintptr_t from_deeper = secret();
  return from_deeper == guess;
}

/* A jump may also stay inside the callback. A libc with another layout gives no steady secret. */
static bool leaves_call(const jump_buffer buffer) {
  uintptr_t guess = secret();
  return is_the_secret(guess) && (disguised_stack(buffer) ^ guess) >= goipm_local.inside;
}

static struct jump {
  const char *name;
  jump_function *next;
} jumps[] = {{.name = "longjmp"}, {.name = "_longjmp"}, {.name = "siglongjmp"}, {.name = "__longjmp_chk"}};

static jump_function *next_of(struct jump *jump) {
  if (!jump->next) {
    int saved = errno;
    jump->next = (jump_function *)dlsym(RTLD_NEXT, jump->name);
    errno = saved;
  }
  return jump->next;
}

/* dlsym is not for signal handlers. */
__attribute__((constructor(190))) static void find_jumps(void) {
  for (size_t i = 0; i < sizeof jumps / sizeof *jumps; i++) next_of(&jumps[i]);
  dlerror();
}

static void pass_on(struct jump *jump, jump_buffer buffer, int value) {
  if (is_in_mpi() && leaves_call(buffer)) end_call(true);
  next_of(jump)(buffer, value);
}

GOIPM_API jump_function interposed_longjmp __asm__("longjmp"), interposed_bare_longjmp __asm__("_longjmp"),
    interposed_siglongjmp __asm__("siglongjmp"), interposed_checked_longjmp __asm__("__longjmp_chk");

void interposed_longjmp(jump_buffer buffer, int value) { pass_on(&jumps[0], buffer, value); }
void interposed_bare_longjmp(jump_buffer buffer, int value) { pass_on(&jumps[1], buffer, value); }
void interposed_siglongjmp(jump_buffer buffer, int value) { pass_on(&jumps[2], buffer, value); }
void interposed_checked_longjmp(jump_buffer buffer, int value) { pass_on(&jumps[3], buffer, value); }
