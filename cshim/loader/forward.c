/* Open MPI's launchers give ranks on other hosts only the variables that they are asked to. This adds LD_PRELOAD
   and IPM_* to what the user asked for. mca_base_env_list would not do, since it aborts a launch that also has -x. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "goipm_base.h"

GOIPM_API int mca_base_var_process_env_list(char *list, char ***variables);
GOIPM_API int mca_base_var_process_env_list_from_file(char ***variables);

static const char preload[] = "LD_PRELOAD=", env_list[] = "OMPI_MCA_mca_base_env_list";

/* Another host's login has neither this LD_LIBRARY_PATH nor this folder, so the library is named by its whole path. */
static char *absolute_preload(const char *list) {
  Dl_info self;
  char path[PATH_MAX], *result;
  if (!dladdr(preload, &self) || !realpath(self.dli_fname, path) || strpbrk(path, " :")) return strdup(list);
  const char *name = basename(self.dli_fname);
  size_t length = strlen(name);
  for (const char *word = list + strlen(preload), *end; *word; word = end + (*end != '\0')) {
    end = word + strcspn(word, " :");
    const char *tail = end - length;
    if (tail < word || strncmp(tail, name, length) != 0 || (tail > word && tail[-1] != '/')) continue;
    if (word[0] == '/') break;
    return asprintf(&result, "%.*s%s%s", (int)(word - list), list, path, end) < 0 ? NULL : result;
  }
  return strdup(list);
}

/* Returns a NAME=VALUE to forward, from malloc, or NULL for a variable that is not ours. */
static char *to_forward(const char *variable) {
  if (strncmp(variable, preload, strlen(preload)) == 0) return absolute_preload(variable);
  return strncmp(variable, "IPM_", strlen("IPM_")) == 0 && strchr(variable, '=') ? strdup(variable) : NULL;
}

/* The first mention of a name wins, and -x on the command line before all. */
static void add_ours(char ***variables) {
  size_t count = 0;
  while (*variables && (*variables)[count]) count++;
  for (char **variable = environ; variable && *variable; variable++) {
    char *copy = to_forward(*variable);
    char **longer = copy ? realloc(*variables, (count + 2) * sizeof *longer) : NULL;
    if (!longer) {
      free(copy);
      continue;
    }
    longer[count++] = copy;
    longer[count] = NULL;
    *variables = longer;
  }
}

/* Open MPI 4's launcher calls this for mca_base_env_list, which it has put in the environment wherever it was set. */
int mca_base_var_process_env_list(char *list, char ***variables) {
  int (*next)(char *, char ***) = goipm_next_symbol(__func__, __builtin_return_address(0));
  int status = next ? next(list, variables) : 0;
  if (status == 0 && list && list == getenv(env_list)) add_ours(variables);
  return status;
}

/* And this for the -x lines of parameter files, of which there may be none if mca_base_env_list is set. */
int mca_base_var_process_env_list_from_file(char ***variables) {
  int (*next)(char ***) = goipm_next_symbol(__func__, __builtin_return_address(0));
  int status = next ? next(variables) : 0;
  if (status == 0 && !getenv(env_list)) add_ours(variables);
  return status;
}

/* Open MPI 5's mpirun becomes prterun, which takes patterns from a parameter of PMIx. */
__attribute__((constructor)) static void forward_through_prrte(void) {
  static const char parameter[] = "PMIX_MCA_pmdl_ompi_include_envars", ours[] = "LD_PRELOAD,IPM_*";
  if (strcmp(program_invocation_short_name, "prterun") != 0 && strcmp(program_invocation_short_name, "prun") != 0)
    return;
  if (!goipm_is_first_copy()) return;
  int error = errno;
  const char *patterns = getenv(parameter), *list = getenv("LD_PRELOAD");
  char *longer, *absolute = list ? absolute_preload(list - strlen(preload)) : NULL;
  if (absolute) setenv("LD_PRELOAD", absolute + strlen(preload), 1);
  free(absolute);
  if (asprintf(&longer, "%s,%s", patterns && patterns[0] ? patterns : "OMPI_*,OPAL_*", ours) >= 0) {
    setenv(parameter, longer, 1);
    free(longer);
  }
  errno = error;
}
