/* Does what its arguments say, in order: a path opens a plug-in, "global" makes the next one so, "close" closes the
   last, a number goes back to an earlier one, and any other word is a function of that to call. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char **words) {
  void *opened[8], *current = dlopen(NULL, RTLD_NOW);
  int used = 0, scope = RTLD_LOCAL;
  for (char **word = words + 1; word < words + count; word++) {
    if (**word == '/') {
      current = opened[used++] = dlopen(*word, RTLD_NOW | scope);
      printf("host: opened %d\n", current != NULL);
      scope = RTLD_LOCAL;
    } else if (strcmp(*word, "global") == 0) {
      scope = RTLD_GLOBAL;
    } else if (strcmp(*word, "close") == 0) {
      dlclose(current);
    } else if (**word <= '9') {
      current = opened[atoi(*word)];
    } else {
      ((void (*)(void))dlsym(current, *word))();
    }
    fflush(stdout);
  }
}
