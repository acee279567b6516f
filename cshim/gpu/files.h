/* What the file interposers tell the GPU module, which explains a device's idle time by it. */
#ifndef GOIPM_GPU_FILES_H
#define GOIPM_GPU_FILES_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

/* NULL except while an adapter times a runtime within the window. */
extern struct goipm_gpu_queue *goipm_gpu_queue;

/* Safe in signal handlers. */
void goipm_gpu_file_call(uint64_t start, uint64_t end);

#pragma GCC visibility pop

#endif
