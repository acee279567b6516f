/* The variables by which libraries such as OpenCL's loader and CUDA's driver take a tool, and so load our adapters.
   A variable that the user or another tool has set is left alone. */
#include "hooks.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "environment.h"
#include "goipm_gpu.h"
#include "goipm_hooks.h"
#include "goipm_ranges.h"
#include "goipm_serial.h"
#include "kokkos.h"

static bool wants_kernels(void) { return goipm_gpu_mode() == GOIPM_GPU_KERNELS; }

static bool wants_nvtx(void) {
  const char *setting = getenv("IPM_NVTX");
  static const char *const refusals[] = {"0", "off", "no", "false"};
  for (size_t i = 0; setting && i < sizeof refusals / sizeof *refusals; i++)
    if (strcasecmp(setting, refusals[i]) == 0) return false;
  return true;
}

static bool asks_for_nvtx(void) { return goipm_setting_is_on("IPM_NVTX"); }

bool goipm_wants_nvtx_domains(void) { return asks_for_nvtx(); }

#define KOKKOS .adapter = "kokkos.so", .subject = "Kokkos's regions", .separators = ";", .option = "--kokkos-tools-lib"

static const struct hook {
  const char *variable;
  const char *adapter; /* a file of lib/goipm */
  bool (*wanted)(void);
  const char *subject;    /* what is not measured without it; a plural */
  const char *separators; /* what the library splits the value at */
  const char *rivals[3];  /* other variables by which the user may have taken the same place */
  const char *option;     /* the start of a program's option that does so too, or NULL */
  bool (*asked)(void);    /* for a hook that is wanted by default: whether the user has asked for it too */
} hooks[] = {
    {"OPENCL_LAYERS", "opencl.so", wants_kernels, "OpenCL's kernels", ":", {0}, NULL, NULL},
    {"CUDA_INJECTION64_PATH", "cuda.so", wants_kernels, "CUDA's kernels", "", {0}, NULL, NULL},
    {"NVTX_INJECTION64_PATH", "nvtx.so", wants_nvtx, "NVTX's ranges", "", {0}, NULL, asks_for_nvtx},
    {.variable = "KOKKOS_TOOLS_LIBS", .wanted = goipm_wants_kokkos, .rivals = {"KOKKOS_PROFILE_LIBRARY"}, KOKKOS},
    {.variable = "KOKKOS_PROFILE_LIBRARY", .wanted = goipm_wants_old_kokkos, .rivals = {"KOKKOS_TOOLS_LIBS"}, KOKKOS},
};

enum { HOOKS = sizeof hooks / sizeof *hooks };

/* How we spell a path, so that a child can tell what it has inherited from us from what the user has set. */
static const char our_folder[] = "/goipm/./";

/* Whether an entry of the environment names the hook's adapter in such a folder, and no other tool beside it. */
static bool names_adapter(const char *entry, const char *folder, const struct hook *hook) {
  size_t length = strlen(entry), name = strlen(hook->adapter), tail = strlen(folder) + name;
  return length >= tail && strncmp(entry + length - tail, folder, strlen(folder)) == 0 &&
         strcmp(entry + length - name, hook->adapter) == 0 && !strpbrk(entry, hook->separators);
}

static bool is_wanted(const struct hook *hook) { return hook->wanted() && !goipm_setting_is_on("IPM_OFF"); }

static bool is_unasked(const struct hook *hook) { return hook->asked && !hook->asked(); }

static int is_mpi(struct dl_phdr_info *object, size_t size, void *data) {
  (void)size, (void)data;
  return strncmp(basename(object->dlpi_name ?: ""), "libmpi", strlen("libmpi")) == 0;
}

/* Sites preload us into everything, so a hook that nobody asked for is only for a process that will be profiled. */
static bool is_due(const struct hook *hook) {
  return is_wanted(hook) && (!is_unasked(hook) || goipm_is_expected || goipm_header || dl_iterate_phdr(is_mpi, NULL));
}

/* Whether one of the program's arguments starts so. Not by open and read, which we interpose. */
static bool has_option(const char *start) {
  long file = syscall(SYS_openat, AT_FDCWD, "/proc/self/cmdline", O_RDONLY | O_CLOEXEC), size;
  if (file < 0) return false;
  char text[512];
  const char *next = start; /* NULL in an argument that differs */
  bool found = false;
  while (!found && (size = syscall(SYS_read, file, text, sizeof text)) > 0) {
    for (long i = 0; i < size && !found; i++) {
      next = !text[i] ? start : next && *next == text[i] ? next + 1 : NULL;
      found = next && !*next;
    }
  }
  syscall(SYS_close, file);
  return found;
}

/* The variable by which somebody else has the hook, or NULL. An empty one counts: it is how the user keeps us out. */
static const char *taken_by(const struct hook *hook) {
  char **entry = goipm_find_variable(hook->variable);
  if (entry && !names_adapter(*entry, our_folder, hook) && !names_adapter(*entry, "/goipm/", hook))
    return hook->variable;
  for (size_t i = 0; i < sizeof hook->rivals / sizeof *hook->rivals && hook->rivals[i]; i++) {
    entry = goipm_find_variable(hook->rivals[i]);
    if (entry && !names_adapter(*entry, our_folder, hook)) return hook->rivals[i];
  }
  return hook->option && has_option(hook->option) ? "the program's own option" : NULL;
}

/* Returns why the adapter cannot be named, or NULL. */
static const char *find_adapter(const struct hook *hook, char path[PATH_MAX]) {
  if (snprintf(path, PATH_MAX, "%s%s%s", goipm_own_folder(), our_folder, hook->adapter) >= PATH_MAX ||
      access(path, R_OK) != 0)
    return "the adapter is not in lib/goipm; install goipm again";
  return strpbrk(path, hook->separators) ? "goipm's path has a colon or a semicolon; move the installation" : NULL;
}

/* ---- Setting the variables ---- */

static void rewrite_environment(char **const dropped[HOOKS], const bool added[HOOKS], enum goipm_memory memory) {
  struct goipm_environment copy = goipm_copy_environment(dropped, HOOKS, memory);
  char path[PATH_MAX];
  for (size_t row = 0; row < HOOKS; row++)
    if (added[row] && !find_adapter(&hooks[row], path)) goipm_add_variable(&copy, hooks[row].variable, path);
  goipm_swap_environment(&copy);
}

/* What a parent has set is set anew, since it may name another installation or answer other settings. A launcher gets
   nothing: it would carry our path to hosts and containers that lack it, and before the eyes of other tools. */
static void set_hooks(const char *script) {
  char **dropped[HOOKS];
  bool added[HOOKS], drops = false, adds = false;
  for (size_t row = 0; row < HOOKS; row++) {
    char **entry = goipm_find_variable(hooks[row].variable);
    dropped[row] = entry && names_adapter(*entry, our_folder, &hooks[row]) ? entry : NULL;
    added[row] = (!entry || dropped[row]) && is_due(&hooks[row]) && !taken_by(&hooks[row]);
    drops |= dropped[row] != NULL;
    adds |= added[row];
  }
  if (adds && goipm_is_runner(script)) {
    memset(added, 0, sizeof added);
    adds = false;
  }
  if (drops || adds) rewrite_environment(dropped, added, GOIPM_MAPPED);
}

static bool is_launchers_script;

/* For a process that did not look as if it would be profiled, such as Python until it imports MPI. */
static void set_unasked_hooks(void) {
  static bool done;
  if (__atomic_exchange_n(&done, true, __ATOMIC_RELAXED) || !environ || !goipm_has_glibc()) return;
  int saved = errno;
  bool added[HOOKS], adds = false;
  for (size_t row = 0; row < HOOKS; row++) {
    const struct hook *hook = &hooks[row];
    added[row] = is_unasked(hook) && is_due(hook) && !goipm_find_variable(hook->variable) && !taken_by(hook);
    adds |= added[row];
  }
  if (adds && !is_launchers_script && !goipm_is_runner("")) rewrite_environment((char **[HOOKS]){0}, added, GOIPM_HEAP);
  errno = saved;
}

void goipm_set_hooks(void) {
  static bool done;
  if (done || !environ) return; /* libc has yet to start */
  done = true;
  int saved = errno;
  if (goipm_has_glibc() && goipm_is_first_copy()) set_hooks("");
  errno = saved;
}

void goipm_review_hooks(int count, char **arguments) {
  int saved = errno;
  if (goipm_has_glibc() && goipm_is_first_copy() && count > 1 && environ && goipm_runs_others(basename(arguments[1])) &&
      (is_launchers_script = goipm_is_runner(basename(arguments[1]))))
    set_hooks(basename(arguments[1]));
  errno = saved;
}

/* ---- The adapters ---- */

static bool has_come[HOOKS];

bool goipm_hook_wants(const void *adapter) {
  int saved = errno;
  bool wanted = false;
  Dl_info home;
  struct stat loaded, ours;
  char path[PATH_MAX];
  if (goipm_has_glibc() && dladdr(adapter, &home) && stat(home.dli_fname, &loaded) == 0) {
    for (const struct hook *hook = hooks; hook < hooks + HOOKS && !wanted; hook++) {
      wanted = is_wanted(hook) && !find_adapter(hook, path) && stat(path, &ours) == 0 && ours.st_dev == loaded.st_dev &&
               ours.st_ino == loaded.st_ino && !taken_by(hook);
      if (wanted) __atomic_store_n(&has_come[hook - hooks], true, __ATOMIC_RELAXED);
    }
  }
  errno = saved;
  return wanted;
}

const char *goipm_why_not_loaded(const char *adapter) {
  char path[PATH_MAX];
  const struct hook *hook = hooks;
  while (hook + 1 < hooks + HOOKS && strcmp(hook->adapter, adapter) != 0) hook++;
  if (__atomic_load_n(&has_come[hook - hooks], __ATOMIC_RELAXED)) return NULL;
  if (!is_wanted(hook)) return "run with IPM_GPU=kernels to time its kernels and waits";
  if (taken_by(hook)) return "goipm gave way to another tool";
  return find_adapter(hook, path) ?: "the runtime did not load goipm's adapter; goipm doctor says why";
}

/* Not as we are loaded: most processes are never profiled, and must stay silent. */
static void say_what_is_missed(void) {
  static bool said;
  if (said) return;
  said = true;
  for (const struct hook *hook = hooks; hook < hooks + HOOKS; hook++) {
    if (!is_wanted(hook) || is_unasked(hook)) continue;
    char path[PATH_MAX], line[256];
    const char *variable = taken_by(hook), *fault = variable ? NULL : find_adapter(hook, path);
    if (variable) {
      snprintf(line, sizeof line, "%s are not measured: %s was already set, and goipm gives way to other tools",
               hook->subject, variable);
    } else if (fault) {
      snprintf(line, sizeof line, "%s are not measured: %s", hook->subject, fault);
    } else {
      continue;
    }
    goipm_say("%s", line);
    goipm_warn(line);
  }
}

static void open_window(void) {
  set_unasked_hooks();
  say_what_is_missed();
}

GOIPM_INTERPOSER(.expect = set_unasked_hooks, .open = open_window);
