/* Whatever we take under a limit is what the application may come to lack. So we step aside unless it is a small share.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "boot.h"

enum {
  MEMORY_MB = 2048,    /* 32 times what we take */
  FEWEST_TASKS = 1000, /* a lower limit has been fitted to its job */
  TASK_SHARE = 4,
};

static bool read_text(const char *path, char *text, size_t size) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);
  if (fd >= 0) close(fd);
  text[length > 0 ? length : 0] = '\0';
  return length > 0;
}

static rlim_t soft_limit(int resource) {
  struct rlimit limit;
  return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

/* field: the place in /proc/self/statm of what the resource limits. */
static bool leaves_memory(int resource, int field, char flag) {
  if (soft_limit(resource) == RLIM_INFINITY) return true;
  char text[128], *next = text;
  rlim_t pages = 0;
  read_text("/proc/self/statm", text, sizeof text);
  for (int i = 0; i <= field; i++) pages = strtoul(next, &next, 10);
  if (soft_limit(resource) >= pages * getpagesize() + ((rlim_t)MEMORY_MB << 20)) return true;
  goipm_say(
      "not profiling: ulimit -%c leaves less than %d MB, so the job might miss what profiling takes; raise the limit",
      flag, MEMORY_MB);
  return false;
}

static rlim_t ranks_on_host(void) {
  static const char *const names[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "PALS_LOCAL_SIZE",
                                      "SLURM_STEP_TASKS_PER_NODE"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    const char *value = getenv(names[i]);
    long ranks = value ? strtol(value, NULL, 10) : 0;
    if (ranks > 0 && ranks < INT_MAX) return ranks;
  }
  return 1;
}

/* The lowest pids.max from a cgroup up to the root of its hierarchy. */
static rlim_t lowest_on_the_way(const char *root, char *group) {
  rlim_t lowest = RLIM_INFINITY;
  for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
    char path[PATH_MAX], text[32];
    *end = '\0';
    snprintf(path, sizeof path, "%s%s/pids.max", root, group);
    rlim_t most = read_text(path, text, sizeof text) ? strtoul(text, NULL, 10) : 0; /* 0 for "max" */
    if (most && most < lowest) lowest = most;
  }
  return lowest;
}

static rlim_t cgroup_tasks(void) {
  char text[2048], *rest = text, *group;
  rlim_t lowest = RLIM_INFINITY;
  read_text("/proc/self/cgroup", text, sizeof text);
  for (char *line; (line = strsep(&rest, "\n"));) {
    if ((group = strstr(line, ":pids:"))) return lowest_on_the_way("/sys/fs/cgroup/pids", group + strlen(":pids:"));
    if (strncmp(line, "0::", strlen("0::")) == 0) lowest = lowest_on_the_way("/sys/fs/cgroup", line + strlen("0::"));
  }
  return lowest;
}

/* The ranks on a host share these limits. */
static bool leaves_tasks(rlim_t limit, const char *name) {
  rlim_t wanted = TASK_SHARE * GOIPM_GO_THREADS * ranks_on_host();
  if (wanted < FEWEST_TASKS) wanted = FEWEST_TASKS;
  if (limit >= wanted) return true;
  goipm_say(
      "not profiling: %s is %lu, so the job might miss the %d threads that profiling takes in each rank; raise it to "
      "%lu",
      name, (unsigned long)limit, GOIPM_GO_THREADS, (unsigned long)wanted);
  return false;
}

bool goipm_limits_leave_room(void) {
  return leaves_memory(RLIMIT_AS, 0, 'v') && leaves_memory(RLIMIT_DATA, 5, 'd') &&
         leaves_tasks(soft_limit(RLIMIT_NPROC), "ulimit -u") && leaves_tasks(cgroup_tasks(), "the cgroup's pids.max");
}
