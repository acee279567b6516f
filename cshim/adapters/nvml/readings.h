/* The watcher's thread that reads the devices. */
#ifndef GOIPM_NVML_READINGS_H
#define GOIPM_NVML_READINGS_H

#include <sys/types.h>

#include "goipm_nvidia.h"

/* Returns only if there is nothing to read. */
void *poll_devices(void *unused);

/* The totals so far, for one of the job's ranks. It never waits for NVML. */
void totals_for(pid_t rank, bool (*is_rank)(pid_t), struct goipm_nvml_answer *answer);

#endif
