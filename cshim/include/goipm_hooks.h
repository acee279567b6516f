/* Hooks: the variables by which libraries such as OpenCL's loader take a tool. Ours name the adapters of
   cshim/adapters. loader/hooks.c has their table. */
#ifndef GOIPM_HOOKS_H
#define GOIPM_HOOKS_H

#include "goipm.h"

/* Whether the adapter that holds this address is this installation's, and the settings ask for it. */
GOIPM_API bool goipm_hook_wants(const void *adapter) __attribute__((weak));

/* An adapter asks this first. If not, it must use nothing else of libgoipm.so, which may be absent or of another
   release: any child inherits the variable. */
GOIPM_INLINE bool goipm_adapter_may_act(void) {
  static const char here = 0;
  return goipm_hook_wants && goipm_hook_wants(&here);
}

/* For goipm doctor, the adapter NAME exports a function goipm_check_NAME of this type. It runs in a process of its own,
   with libgoipm.so loaded and the profiler not running, and may start the vendor's libraries. It writes one line in
   lower case: what it has found, or the cause and its remedy. */
enum goipm_verdict {
  GOIPM_ADAPTER_WORKS,
  GOIPM_ADAPTER_NOT_NEEDED, /* this host has no such driver or device */
  GOIPM_ADAPTER_UNFIT,      /* it has, and they would not be measured */
};
typedef enum goipm_verdict goipm_adapter_check(char *line, size_t size);

#endif
