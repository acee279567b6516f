/* What the stand-in for CUDA's driver offers to the program and to the stand-in for CUPTI. */
#ifndef DRIVER_H
#define DRIVER_H

#include <cupti.h>

/* Work for the device, which does one thing after another. */
struct work {
  CUpti_ActivityKind kind;
  const char *name;
  CUpti_ActivityMemcpyKind direction;
  uint64_t bytes, nanos;
};

struct driver {
  /* The process's first call of CUDA, which makes a context on a GPU of the host. To CUDA that is device 0. */
  void (*start)(int gpu);
  /* A function of the runtime, which calls one of the driver. That queues work, if any, and may wait for all work. */
  void (*call)(CUpti_CallbackId of_runtime, CUpti_CallbackId of_driver, const struct work *work, int waits);

  /* CUPTI sets these. */
  void (*on_event)(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);
  void (*on_work)(const struct work *work, uint64_t start, uint64_t end);
  int has_shut_down;
};

extern struct driver driver;

#endif
