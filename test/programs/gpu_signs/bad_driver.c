/* An OpenCL loader that crashes. */
#include <signal.h>

int clGetPlatformIDs(void) { return raise(SIGSEGV); }
