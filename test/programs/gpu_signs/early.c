/* A library that reads OpenCL's hook in its constructor, as one does that starts a GPU there. */
#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void start(void) { printf("early: %s\n", getenv("OPENCL_LAYERS") ?: "unset"); }
