/* The store through PMIx. The key goes in when MPI calls PMIx_Fence, and not through a PMIx_Init of our own: Open MPI 4
   may carry a private PMIx in a plug-in, and only a fence that collects data makes the keys visible everywhere. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "goipm_store.h"

/* The part of the PMIx standard's ABI that is used here, so that building needs no pmix.h. */
enum { PMIX_ERROR = -1, PMIX_UNDEF = 0, PMIX_BOOL = 1, PMIX_INT = 6, PMIX_GLOBAL = 3 };
static const uint32_t PMIX_RANK_WILDCARD = UINT32_MAX - 1;

struct pmix_proc {
  char nspace[256];
  uint32_t rank;
};

struct pmix_value {
  uint16_t type;
  union {
    bool flag;
    int integer;
    void *widest[3];
  } data;
};

struct pmix_info {
  char key[512];
  uint32_t flags;
  struct pmix_value value;
};

typedef int fence_function(const struct pmix_proc *, size_t, const struct pmix_info *, size_t);
typedef int fence_nb_function(const struct pmix_proc *, size_t, const struct pmix_info *, size_t, void *, void *);
typedef int get_function(const struct pmix_proc *, const char *, const struct pmix_info *, size_t,
                         struct pmix_value **);
GOIPM_API fence_function PMIx_Fence;
GOIPM_API fence_nb_function PMIx_Fence_nb;

enum { FETCH_SECONDS = 60 };

static const char key[] = "goipm.present";
static bool wanted;
static get_function *get; /* set once the key is in */
static struct pmix_proc job;

static bool collects(const struct pmix_info *info, size_t count) {
  for (size_t i = 0; info && i < count; i++) {
    const struct pmix_value *value = &info[i].value;
    if (strcmp(info[i].key, "pmix.collect") == 0) {
      return value->type == PMIX_UNDEF || (value->type == PMIX_BOOL && value->data.flag);
    }
  }
  return false;
}

static bool whole_job(const struct pmix_proc *procs, size_t count) {
  return !procs || count == 0 ||
         (count == 1 && procs->rank == PMIX_RANK_WILDCARD && !strcmp(procs->nspace, job.nspace));
}

static void announce(const void *caller) {
  int (*put)(uint8_t, const char *, struct pmix_value *) = goipm_next_symbol("PMIx_Put", caller);
  int (*commit)(void) = goipm_next_symbol("PMIx_Commit", caller);
  get_function *found = goipm_next_symbol("PMIx_Get", caller);
  struct pmix_value yes = {.type = PMIX_BOOL, .data.flag = true};
  wanted = false;
  if (put && commit && found && put(PMIX_GLOBAL, key, &yes) == 0 && commit() == 0) get = found;
}

int PMIx_Fence(const struct pmix_proc *procs, size_t count, const struct pmix_info *info, size_t infos) {
  const void *caller = __builtin_return_address(0);
  fence_function *fence = goipm_next_symbol("PMIx_Fence", caller);
  if (wanted && whole_job(procs, count) && collects(info, infos)) announce(caller);
  return fence ? fence(procs, count, info, infos) : PMIX_ERROR;
}

int PMIx_Fence_nb(const struct pmix_proc *procs, size_t count, const struct pmix_info *info, size_t infos,
                  void *callback, void *data) {
  const void *caller = __builtin_return_address(0);
  fence_nb_function *fence = goipm_next_symbol("PMIx_Fence_nb", caller);
  if (wanted && whole_job(procs, count) && collects(info, infos)) announce(caller);
  return fence ? fence(procs, count, info, infos, callback, data) : PMIX_ERROR;
}

void goipm_pmix_open(void) {
  const char *name = getenv("PMIX_NAMESPACE");
  wanted = name && snprintf(job.nspace, sizeof job.nspace, "%s", name) < (int)sizeof job.nspace;
}

bool goipm_pmix_close(void) {
  wanted = false;
  return get != NULL;
}

static bool look_up(const char *directive) {
  struct pmix_info how[] = {{.value = {.type = PMIX_BOOL, .data.flag = true}},
                            {.key = "pmix.timeout", .value = {.type = PMIX_INT, .data.integer = FETCH_SECONDS}}};
  struct pmix_value *value = NULL;
  strcpy(how[0].key, directive);
  int status = get(&job, key, how, 2, &value);
  if (status == 0) {
    free(value);
  } else {
    goipm_debug("no key of rank %u with %s: status %d", job.rank, directive, status);
  }
  return status == 0;
}

/* A plain request would wait for an absent rank's key. But Open MPI 5's launcher does not deliver what a fence has
   collected on other hosts, so a rank is absent only once its own host has been asked, as a refresh does at once. */
bool goipm_pmix_has(int rank) {
  job.rank = (uint32_t)rank;
  return look_up("pmix.immediate") || look_up("pmix.get.refresh") || look_up("pmix.immediate");
}
