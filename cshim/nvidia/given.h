/* Which devices the job was given, as its environment says. */
#ifndef GOIPM_NVIDIA_GIVEN_H
#define GOIPM_NVIDIA_GIVEN_H

#include "goipm_nvidia.h"

#pragma GCC visibility push(hidden)

/* Notes the environment, which the program may change later. Only the first call counts. */
void goipm_note_given(void);

/* CUDA_VISIBLE_DEVICES as it was then, or "". */
const char *goipm_visible_devices(void);

/* Whether a scheduler has given the job a device. */
bool goipm_is_given_any(void);

/* Returns a bit for each device of the answer. has_driver: whether the process has loaded CUDA's. */
uint64_t goipm_given_devices(const struct goipm_nvml_answer *answer, bool has_driver);

#pragma GCC visibility pop

#endif
