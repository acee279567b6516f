/* What the parts of libgoipm.so that serve programs without MPI offer each other. */
#ifndef GOIPM_SERIAL_H
#define GOIPM_SERIAL_H

#include "goipm_base.h"

/* Sets goipm_is_expected, unless the settings forbid it (loader/serial.c). */
void goipm_expect(void);

#endif
