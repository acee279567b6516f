/* What the parts of libgoipm.so that serve programs without MPI offer each other. */
#ifndef GOIPM_SERIAL_H
#define GOIPM_SERIAL_H

#include "goipm_base.h"

/* Sets goipm_is_expected, unless the settings forbid it (loader/serial.c). */
void goipm_expect(void);

/* Whether a program of this name starts others and does no work itself, as shells and launchers do. */
bool goipm_runs_others(const char *name);

/* Whether this process is such a one. script is the file name of its first argument, or "". */
bool goipm_is_runner(const char *script);

#endif
