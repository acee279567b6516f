/* What core.so exports, under the name goipm_core. */
#ifndef GOIPM_BOOT_H
#define GOIPM_BOOT_H

#include "goipm_core.h"

struct goipm_core {
  /* arguments lie as on a new process's stack: one argument, the environment, an empty auxiliary vector. */
  void (*boot)(char **arguments);
  int64_t (*enter)(struct goipm_message *message);
  void (*fault)(int signal, siginfo_t *info, void *context); /* Go's handler, once it has booted */
  size_t stack;                                              /* for each of Go's threads; set before boot */
};

/* Whether Go can start without dying for want of memory or threads. Says why not. */
bool goipm_room_for_go(size_t stack);

/* The stack that a thread of Go needs. */
size_t goipm_go_stack(void);

/* Unmaps the pages of the core's file that its start has brought in; the few that the drain uses come back. */
void goipm_shed_pages(const struct goipm_core *core);

/* Between these two, a fault in Go on the calling thread is a panic, which the core recovers from. */
void goipm_lend_faults(const struct goipm_core *core);
void goipm_reclaim_faults(void);

#endif
