/* Has no OpenMP of its own. Usage: omp_host STEP...; it prints what its plugins compute.
   local=PATH, lazy=PATH and global=PATH load one; run runs all that are loaded; unload closes the last;
   look says whether any OpenMP runtime seems to be there. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

extern void GOMP_parallel(void) __attribute__((weak));
extern void omp_set_lock(void) __attribute__((weak));

int main(int argc, char **argv) {
  void *plugins[8];
  int loaded = 0;
  for (int i = 1; i < argc; i++) {
    const char *step = argv[i], *path = strchr(step, '=');
    if (path) {
      int mode = step[0] == 'g' ? RTLD_NOW | RTLD_GLOBAL : step[1] == 'a' ? RTLD_LAZY : RTLD_NOW;
      if (!(plugins[loaded++] = dlopen(path + 1, mode))) return puts(dlerror()), 1;
    } else if (strcmp(step, "unload") == 0) {
      dlclose(plugins[--loaded]);
    } else if (strcmp(step, "look") == 0) {
      printf("%d\n", GOMP_parallel || omp_set_lock || dlsym(RTLD_DEFAULT, "GOMP_barrier") ||
                         dlsym(RTLD_DEFAULT, "__kmpc_fork_call"));
    } else {
      for (int p = 0; p < loaded; p++) {
        printf("%d %d\n", ((int (*)(void))dlsym(plugins[p], "compute"))(), *(int *)dlsym(plugins[p], "at_load"));
      }
      for (int p = 0; p < loaded; p++) ((void (*)(void))dlsym(plugins[p], "orphaned"))();
      for (int p = 0; p < loaded; p++) ((void (*)(void))dlsym(plugins[p], "grouped"))();
    }
  }
}
