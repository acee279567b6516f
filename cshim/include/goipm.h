/* What libgoipm.so offers to its own parts: the interposers, the MPI shims and the core. Not for applications. */
#ifndef GOIPM_H
#define GOIPM_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "goipm_state.h"

#define GOIPM_API __attribute__((visibility("default")))
#define GOIPM_ALWAYS_INLINE static inline __attribute__((always_inline, unused))
#ifdef GOIPM_RARELY_CALLED /* for a file of code that should rather be small, and quick to compile */
#define GOIPM_INLINE static __attribute__((noinline, unused))
#else
#define GOIPM_INLINE GOIPM_ALWAYS_INLINE
#endif
#define goipm_likely(x) __builtin_expect(!!(x), 1)
#define goipm_unlikely(x) __builtin_expect(!!(x), 0)

/* entry.S knows the offsets of the binding fields. */
struct goipm_local {
  uintptr_t binding_site; /* the caller of the Fortran binding or PMPI tool that this thread has just entered, or 0 */
  uintptr_t binding_entry;
  uintptr_t binding_args[2];        /* its second and third arguments */
  uintptr_t binding_sp, binding_bp; /* rsp and rbp as it was entered */
  struct goipm_thread *thread;      /* NULL until goipm_attach, and in a forked child */
  /* Nonzero inside MPI or the profiler, where nothing is the application's doing: the stack pointer that the call of
     MPI was made with, or UINTPTR_MAX in the profiler. */
  uintptr_t inside;
  struct goipm_walker *walker; /* the shim's, for call paths */
  uintptr_t returns_to;        /* of the last call, whose event may have another site */
  uintptr_t nested;            /* the highest stack pointer that a call inside another was made with */
  uint64_t nested_in;          /* the start of that other call */
  bool helper;                 /* MPI or the profiler made this thread */
  int raised;                  /* the code that an error handler of the application was last given, or 0 */
  uint64_t raised_in;          /* the start of the call that was then in progress */
  const uint32_t *region;      /* the thread's own or the main thread's; set whenever thread is */
};

extern GOIPM_API __thread struct goipm_local goipm_local __attribute__((tls_model("initial-exec")));

/* ---- Time (clock.c) ---- */

extern GOIPM_API bool goipm_counter_is_steady;
GOIPM_API uint64_t goipm_monotonic(void);

GOIPM_INLINE uint64_t goipm_counter(void) {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#else
  uint64_t ticks;
  __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#endif
}

/* Which clock this is gets settled by goipm_start, or by an earlier goipm_choose_clock. */
GOIPM_INLINE uint64_t goipm_ticks(void) {
  return goipm_likely(goipm_counter_is_steady) ? goipm_counter() : goipm_monotonic();
}

void goipm_choose_clock(void);

/* Now, and the library's load, on both clocks. */
struct goipm_instant goipm_now(void);
struct goipm_instant goipm_loaded(void);

/* ---- The process (process.c) ---- */

/* The state file's header while the profiler runs; NULL before, after, and in a forked child. */
extern GOIPM_API struct goipm_header *goipm_header;

/* Whether a setting is 1, on, yes or true. */
GOIPM_API bool goipm_setting_is_on(const char *name);

/* ---- Life cycle (life.c) ---- */

/* Starts the core and opens the window, once, and says whether the profiler runs. Not for signal handlers. */
GOIPM_API bool goipm_start(void);
bool goipm_start_before_mpi(void);

/* For good, and without a log: the process uses an MPI that we cannot see, whose waiting would pass for work. */
void goipm_give_up(void);

/* Opens the window anew at the end of MPI_Init. root says whether this rank speaks for the job. */
GOIPM_API void goipm_open_mpi(int rank, int size, uint64_t cookie, bool root, const char *library);

/* The ranks that gather, numbered from 0. Each function returns 0 on success. */
struct goipm_transport {
  int rank, size;
  int (*send)(int to, const void *data, size_t size);
  int (*probe)(int from, size_t *size);
  int (*receive)(int from, void *data, size_t size);
};

/* Closes the window, once. */
GOIPM_API void goipm_close(void);

/* Closes the window and writes the banner and the log, once. Without a transport this process reports by itself. */
GOIPM_API void goipm_finish(const struct goipm_transport *transport);

/* Enters (level 1) or leaves (-1) a region. name may be any value; at most limit bytes of it are read. */
GOIPM_API void goipm_region(int level, const char *name, size_t limit);

/* The same for MPI_Pcontrol, whose levels 0 and 1 need no name. */
GOIPM_API void goipm_pcontrol(int level, const char *name, size_t limit);

/* Adds a warning to this rank's profile; equal ones merge. */
GOIPM_API void goipm_warn(const char *text);

/* Returns the site that stands for a place that has no address, such as a line of Python. */
GOIPM_API uint64_t goipm_name_site(const char *function, const char *file, int line);

/* ---- Error handlers (handlers.c) ---- */

/* Returns what MPI is given in the place of a handler: a function that sets goipm_local.raised and then calls it. */
GOIPM_API void *goipm_watch_handler(void *function);

/* ---- Calls that never return (jumps.c) ---- */

/* For a call of MPI that is made with the given stack pointer while goipm_local.inside is set. Clears that, and ends
   the earlier call, if the stack shows that it has been left. */
GOIPM_API void goipm_check_inside(uintptr_t stack);

/* An exception, or the thread's cancellation, is leaving a wrapper. unwinder is an address in the code that does so. */
GOIPM_API void goipm_unwinding(const void *unwinder, void *context);

/* ---- Messages (say.c) ---- */

/* One line on stderr, from the launcher's first rank, or from every rank under IPM_DEBUG. */
GOIPM_API void goipm_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
GOIPM_API void goipm_debug(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Writes to the stdout (1) or stderr (2) that the process started with, after what the application has buffered there.
   If that stdout is gone, stderr stands in. Under goipm run, that writes the text to its own streams. */
GOIPM_API void goipm_print(int fd, const char *text, size_t size);

/* Takes back a blocked SIGPIPE or SIGXFSZ that a write of ours has raised. before: what sigpending gave then. */
void goipm_retract_signals(const sigset_t *before);

/* ---- Threads (thread.c) ---- */

/* Gives the calling thread a slot if it has none. NULL if the profiler is not running or has no slot left. */
GOIPM_API struct goipm_thread *goipm_attach(void);

/* Hands the calling thread's events to the core. The buffer is empty afterwards. */
GOIPM_API void goipm_drain(struct goipm_thread *thread);

/* Called before and after an MPI call once thread->due has passed, which it must move on (counters/probe.c). */
GOIPM_API void goipm_probe(struct goipm_thread *thread, bool after);

/* ---- The state file (state.c) ---- */

/* Adds a section and returns its zeroed data, aligned to 64 bytes; NULL without memory. Not for signal handlers.
   The data stay mapped for good. In a forked child they become private zeros. */
GOIPM_API void *goipm_state_add(uint32_t kind, uint32_t index, size_t size);

/* The sections in the order of their making; NULL past the last. */
GOIPM_API struct goipm_section *goipm_state_section(size_t number);

/* "" if the state is in anonymous memory. */
GOIPM_API const char *goipm_state_path(void);

/* ---- Loaded objects (objects.c) ---- */

struct goipm_object {
  const char *path; /* "" for the executable */
  uintptr_t bias, start, end;
  uint8_t build_id[64];
  size_t build_id_size;
};

/* Returns the loaded objects and their paths in one block for free, or NULL and a count of 0. The paths are copies,
   since another thread's dlclose frees the originals. */
GOIPM_API struct goipm_object *goipm_list_objects(size_t *count);

/* The same without malloc. It fills as many as fit, and returns how many there are. Each path is NULL, and their copies
   follow each other in paths. *size is the room there, and then what all of them need. */
GOIPM_API size_t goipm_copy_objects(struct goipm_object *objects, size_t capacity, char *paths, size_t *size);

/* A number that changes whenever an object is loaded or unloaded. It is never 0. */
GOIPM_API uint64_t goipm_object_changes(void);

/* The definition that the caller would reach without libgoipm.so, even where it was loaded with local scope. */
GOIPM_API void *goipm_next_symbol(const char *name, const void *caller);

/* The definition in the library that was loaded first, whatever its scope. */
void *goipm_first_symbol(const char *name);

/* Opens a file of the folder lib/goipm. Says why and returns NULL if it cannot. */
void *goipm_open_part(const char *name);

/* Whether the byte at address can be read, found out without a fault. */
GOIPM_API bool goipm_readable(const void *address);

#endif
