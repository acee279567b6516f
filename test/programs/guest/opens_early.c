/* A library whose constructor opens the plug-in that OPEN_EARLY names. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void *plugin;

__attribute__((constructor)) static void open_early(void) { plugin = dlopen(getenv("OPEN_EARLY"), RTLD_LAZY); }

void close_early(void) { printf("host: closed %d\n", dlclose(plugin)); }
