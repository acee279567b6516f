/* goipm doctor preloads this into a program that does nothing, with the arguments "goipm-check ADAPTER". It runs that
   adapter's check in place of the program, and prints the verdict as "goipm-check: NUMBER LINE". */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "goipm_hooks.h"

static enum goipm_verdict check(const char *name, char *line, size_t size) {
  char path[PATH_MAX], function[64];
  Dl_info self;
  const char *slash = dladdr((void *)check, &self) ? strrchr(self.dli_fname, '/') : NULL;
  snprintf(path, sizeof path, "%.*s%s.so", slash ? (int)(slash + 1 - self.dli_fname) : 0, slash ? self.dli_fname : "",
           name);
  snprintf(function, sizeof function, "goipm_check_%s", name);
  goipm_adapter_check *run = dlsym(RTLD_DEFAULT, function);
  void *adapter = run ? NULL : dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (adapter) run = dlsym(adapter, function);
  if (run) return run(line, size);
  snprintf(line, size, "%s; install goipm again", dlerror());
  return GOIPM_ADAPTER_UNFIT;
}

__attribute__((constructor)) static void run_check(int count, char **arguments) {
  char line[512] = "";
  if (count != 3 || strcmp(arguments[1], "goipm-check") != 0) return;
  unsetenv("LD_PRELOAD"); /* a driver may start a compiler */
  enum goipm_verdict verdict = check(arguments[2], line, sizeof line);
  dprintf(STDOUT_FILENO, "\ngoipm-check: %d %s\n", verdict, line);
  _exit(0);
}
