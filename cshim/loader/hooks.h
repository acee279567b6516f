/* What hooks.c offers to the rest of the loader. */
#ifndef GOIPM_LOADER_HOOKS_H
#define GOIPM_LOADER_HOOKS_H

/* Sets the variables of the hooks that the settings ask for. Only the first call counts, which must come before any
   library reads its variable. A hook that is on by default may follow when the profiler starts. */
void goipm_set_hooks(void);

/* Takes them back from a launcher that is a script, which only the arguments of main give away. */
void goipm_review_hooks(int count, char **arguments);

/* Why an adapter for kernels, such as "cuda.so", is not in this process, and the remedy. NULL if it is. */
const char *goipm_why_not_loaded(const char *adapter);

#endif
