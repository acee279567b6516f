/* What cshim/base offers to the rest of libgoipm.so, and not to the shims or the core. */
#ifndef GOIPM_BASE_H
#define GOIPM_BASE_H

#include <pthread.h>
#include <sys/types.h>

#include "goipm.h"

#pragma GCC visibility push(hidden)

/* ---- The process (process.c) ---- */

/* Whether this process may come to be profiled without MPI. Its window would then open at the library's load, however
   late the profiler starts. */
extern bool goipm_is_expected;

/* Whether an address lies in this very library, or in the executable that it is linked into. */
bool goipm_is_ours(const void *address);

/* Of several installations in LD_PRELOAD only the first acts. The others must call no GOIPM_API function, which
   would be the first's. */
bool goipm_is_first_copy(void);

bool goipm_has_glibc(void);

/* Whether this process may be profiled at all. Says why not, once (consent.c). */
bool goipm_may_profile(void);

/* The folder of libgoipm.so, as an absolute path (objects.c). */
const char *goipm_own_folder(void);

/* ---- The table of interposers ---- */

/* What the life cycle tells those that count in C. Any member may be NULL. */
struct goipm_interposer {
  void (*expect)(void); /* goipm_is_expected has been set */
  /* After the window has opened, which it does anew at the end of MPI_Init, and before it closes. The calling thread
     has a slot, and goipm_header->modules says which modules are on. */
  void (*open)(void);
  void (*close)(void);
};

/* Adds a row to the table, which the linker gathers. */
#define GOIPM_INTERPOSER(...)                     \
  static const struct goipm_interposer interposer \
      __attribute__((used, aligned(sizeof(void *)), section("goipm_interposers"))) = {__VA_ARGS__}

extern const struct goipm_interposer __start_goipm_interposers[] __attribute__((visibility("hidden")));
extern const struct goipm_interposer __stop_goipm_interposers[] __attribute__((visibility("hidden")));

#define GOIPM_TELL_INTERPOSERS(member)                                                                        \
  for (const struct goipm_interposer *row = __start_goipm_interposers; row < __stop_goipm_interposers; row++) \
  row->member ? row->member() : (void)0

/* ---- The streams that the process started with (streams.c) ---- */

struct goipm_identity {
  uint64_t device, inode;
  mode_t mode;
};

/* False if fd is not open. Safe in signal handlers. */
bool goipm_identify(int fd, struct goipm_identity *identity);

/* Called as early as can be; only the first call counts. */
void goipm_note_streams(void);

/* Called before the application closes or replaces the descriptors from first to last. Safe in signal handlers. */
void goipm_descriptors_go(unsigned first, unsigned last);

/* A descriptor for what was stdout (1) or stderr (2) when the process started, or -1 if none is left. */
int goipm_original_stream(int fd);

/* ---- Threads that are not the application's (helpers.c) ---- */

typedef int goipm_thread_creator(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

/* Starts a thread for MPI or the profiler. Its I/O is not counted, and it does not keep the process alive. */
int goipm_start_helper(goipm_thread_creator *create, pthread_t *thread, const pthread_attr_t *attributes,
                       void *(*function)(void *), void *argument);

/* libc's own pthread_create, for the profiler's threads. Tools such as likwid-pin give the next core to each thread
   that they see. */
goipm_thread_creator *goipm_unseen_creator(void);

/* Whether the caller is surely the application's only thread. Safe in signal handlers; may change errno. */
bool goipm_is_only_thread(void);

/* The main thread is about to call pthread_exit. */
void goipm_main_thread_leaves(void);

#pragma GCC visibility pop

#endif
