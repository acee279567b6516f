/* Changes the environment without setenv, which may free the array that another library's thread is reading. The new
   array is complete before anybody sees it, and the old one stays. */
#ifndef GOIPM_LOADER_ENVIRONMENT_H
#define GOIPM_LOADER_ENVIRONMENT_H

#include <stddef.h>

enum goipm_memory {
  GOIPM_MAPPED, /* for the time before the constructors, when malloc may not be ready */
  GOIPM_HEAP,   /* for later, when an interpreter such as Perl may free an environment that is not its first */
};

struct goipm_environment {
  char **entries; /* NULL for want of memory, and the environment then stays as it is */
  size_t count;
  enum goipm_memory memory;
};

/* The variable's entry, or NULL. Not by getenv, which a shell replaces with its own. */
char **goipm_find_variable(const char *variable);

/* A copy without so many entries, of which any may be NULL. It has room for as many new ones. */
struct goipm_environment goipm_copy_environment(char **const dropped[], size_t count, enum goipm_memory memory);

void goipm_add_variable(struct goipm_environment *copy, const char *variable, const char *value);
void goipm_swap_environment(const struct goipm_environment *copy);

#endif
