/* What the parts of libgoipm.so that serve programs without MPI offer each other. */
#ifndef GOIPM_SERIAL_H
#define GOIPM_SERIAL_H

#include <stdbool.h>

/* Called before the application closes descriptor 2. If keep, the banner still goes where that pointed.
   Safe in signal handlers (loader/exit.c). */
void goipm_stderr_closes(bool keep);

/* Counts file calls from now on, in static memory, since the window of a program without MPI opens at the
   library's load, however late the profiler starts (io/window.c). */
void goipm_io_expect(void);

#endif
