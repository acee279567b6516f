/* What the adapters for CUDA and NVML share with cshim/nvidia, which is part of libgoipm.so. */
#ifndef GOIPM_NVIDIA_H
#define GOIPM_NVIDIA_H

#include "goipm.h"

/* ---- CUPTI serves one tool at a time (cupti.c) ---- */

/* False if the program has begun to use CUPTI. Otherwise give_way is called, once, before it does. */
GOIPM_API bool goipm_cupti_claim(void (*give_way)(void));

/* Makes that hold also for a program that finds CUPTI's functions by dlsym. code is any one of them. It must be called
   only once, and after the caller has found those that it needs itself. */
GOIPM_API void goipm_cupti_guard(const void *code);

/* ---- The watcher, a process that polls NVML for the ranks of a host (watcher.c) ---- */

/* For each object that is loaded, with an address of its code. */
void goipm_notice_driver(const void *code);

enum {
  GOIPM_NVML_DEVICES = 64,
  GOIPM_NVML_TEXT = 96,
  GOIPM_NVML_LISTENER = 0, /* the watcher's descriptor for its socket */
};

enum goipm_nvml_use { GOIPM_NVML_UNUSED, GOIPM_NVML_MAYBE_USED, GOIPM_NVML_USED };

/* A GPU, or an instance of one that MIG has divided. A figure that is not known is 0. */
struct goipm_nvml_device {
  char uuid[GOIPM_NVML_TEXT], name[GOIPM_NVML_TEXT];
  int index, minor; /* NVML's number for the GPU, and that of its file in /dev or -1 */
  bool is_instance;
  enum goipm_nvml_use use; /* by the rank that asks */
  double listed;           /* seconds for which its processes are known */
  double watched, busy;    /* seconds for which its utilisation is known, and those of them with a kernel */
  double metered, joules;  /* seconds for which its energy is known, and that energy */
  uint64_t peak_memory, total_memory;
};

/* The answer to each connection. A rank's first one makes it a member, and its second ends that. The watcher exits when
   no member is left alive. */
struct goipm_nvml_answer {
  enum { GOIPM_NVML_STARTING, GOIPM_NVML_ABSENT, GOIPM_NVML_WATCHING } state;
  unsigned count;
  struct goipm_nvml_device devices[GOIPM_NVML_DEVICES];
};

#endif
