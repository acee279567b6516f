/* The stacks of the profiler's threads. By default each would reserve ulimit -s, which jobs set to gigabytes. */
#ifndef GOIPM_THREAD_STACK_H
#define GOIPM_THREAD_STACK_H

#include <stddef.h>

/* The size to ask for, so that a thread has so many bytes for its calls. */
size_t goipm_stack_size(size_t usable);

#endif
