/* The pages of the core's own file. */
#ifndef GOIPM_PAGES_H
#define GOIPM_PAGES_H

#include "goipm.h"

/* The core has ended a stage of its work, and will not run that code again. */
GOIPM_API void goipm_gate_shed(void);

#endif
