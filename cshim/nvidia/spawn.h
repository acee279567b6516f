/* Starts a process that the application does not notice. */
#ifndef GOIPM_NVIDIA_SPAWN_H
#define GOIPM_NVIDIA_SPAWN_H

#include <stdbool.h>

/* Runs a library of lib/goipm that has an entry point, with input as its descriptor 0 and all signals blocked. */
__attribute__((visibility("hidden"))) bool goipm_spawn_part(const char *name, int input);

#endif
