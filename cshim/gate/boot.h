/* What core.so exports, under the name goipm_core, and what the files of the gate offer each other. */
#ifndef GOIPM_BOOT_H
#define GOIPM_BOOT_H

#include "goipm_base.h"
#include "goipm_core.h"

/* mk/overlay.sh builds these three into Go's runtime. Its heap lies far from what Linux and the sanitizers hand out,
   and within 39 bits on aarch64. The sampler keeps one of the threads for itself. */
#define GOIPM_HEAP_AMD64 0x3b6000000000
#define GOIPM_HEAP_ARM64 0x3000000000
#define GOIPM_GO_THREADS 6

enum { GOIPM_GO_STACK = 1 << 20 };

/* Go ends the process when it cannot get memory or a thread, so it is given both before it boots. */
struct goipm_core {
  bool (*take_memory)(void);
  void (*take_more_memory)(size_t size);
  void (*return_memory)(void); /* only if Go has not booted */
  bool (*take_threads)(goipm_thread_creator *start, size_t stack);
  /* arguments lie as on a new process's stack: one argument, the environment, an empty auxiliary vector. */
  void (*boot)(char **arguments);
  int64_t (*enter)(struct goipm_message *message);
  void (*fault)(int signal, siginfo_t *info, void *context); /* Go's handler, once it has booted */
};

/* Gives the core its memory and threads. Says why and returns false if it cannot. */
bool goipm_provide_for(const struct goipm_core *core);

/* Keeps the kernel from bringing in much more of the core's file than is used. */
void goipm_divide_pages(const struct goipm_core *core);

/* Unmaps the pages of the core's file that have been brought in; those that are still in use come back. */
void goipm_shed_pages(const struct goipm_core *core);

/* Between these two, a fault in Go on the calling thread is a panic, which the core recovers from. */
void goipm_lend_faults(const struct goipm_core *core);
void goipm_reclaim_faults(void);

/* ---- Within core.so ---- */

bool goipm_core_take_memory(void);
void goipm_core_take_more_memory(size_t size);
void goipm_core_return_memory(void);
bool goipm_core_take_threads(goipm_thread_creator *start, size_t stack);

#endif
