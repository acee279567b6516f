/* What the parts of libgoipm.so that serve programs without MPI offer each other. */
#ifndef GOIPM_SERIAL_H
#define GOIPM_SERIAL_H

#include <stdbool.h>

/* Says that this process may come to be profiled without MPI. Its window would then open at the library's load,
   however late the profiler starts (loader/serial.c). */
void goipm_expect(void);
bool goipm_is_expected(void);

/* Counts file calls from now on, in static memory until the profiler starts (io/window.c). */
void goipm_io_expect(void);

/* Called before the application closes descriptor 2, so that the banner can still go where that pointed.
   Safe in signal handlers (loader/exit.c). */
void goipm_stderr_closes(void);

#endif
