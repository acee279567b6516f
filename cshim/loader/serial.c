/* Decides whether a process that has not started MPI or OpenMP is the user's program. goipm run preloads the library
   into a whole tree of processes, most of which are not. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "goipm.h"
#include "goipm_serial.h"

/* In these lists a name stands between slashes, which no name holds. */
static const char runners[] =
    "/sh/ash/bash/rbash/dash/ksh/ksh93/mksh/zsh/csh/bsd-csh/tcsh/fish/"
    "env/time/timeout/nice/ionice/chrt/nohup/setsid/stdbuf/flock/xargs/parallel/watch/script/make/gmake/ninja/ctest/"
    "taskset/numactl/hwloc-bind/likwid-pin/setarch/prlimit/setpriv/unshare/nsenter/chroot/su/sudo/runuser/"
    "gdb/lldb/strace/ltrace/perf/valgrind/goipm/ssh/rsh/sshd/pdsh/"
    "nsys/nsys-launcher/ncu/nvprof/compute-sanitizer/cuda-gdb/rocprof/rocprofv3/cliloader/"
    "apptainer/singularity/starter/starter-suid/ch-run/shifter/podman/docker/conda/mamba/micromamba/pixi/spack/uv/"
    "mpirun/mpiexec/mpirun_rsh/mpispawn/oshrun/orterun/orted/prterun/prun/prte/prted/"
    "hydra_pmi_proxy/hydra_bstrap_proxy/hydra_nameserver/pmi_proxy/"
    "srun/salloc/sbatch/slurmstepd/aprun/palsd/jsrun/lrun/blaunch/ibrun/flux/flux-shell/pbsdsh/pbs_tmrsh/qrsh/";

/* Tools that environments such as conda's bring their own copies of. */
static const char tools[] =
    "/awk/gawk/basename/cat/chmod/cp/cut/date/dirname/echo/expr/find/git/grep/gzip/head/hostname/id/ln/ls/lua/mkdir/"
    "mktemp/mv/nproc/printf/readlink/realpath/rm/rmdir/sed/seq/sleep/sort/stat/tail/tar/tclsh/tee/touch/tr/uname/"
    "uniq/wc/which/ompi_info/mpichversion/lstopo/scontrol/sinfo/squeue/";

static const char *const system_folders[] = {"/bin/",     "/sbin/",     "/lib/",    "/lib64/",
                                             "/usr/bin/", "/usr/sbin/", "/usr/lib", "/usr/share/"};

enum { REAL_WORK = 1 }; /* seconds of CPU time */

static pid_t tool; /* this process, if it is reported only once it has done real work */

void goipm_expect(void) {
  if (goipm_is_expected || goipm_setting_is_on("IPM_OFF") || goipm_setting_is_on("IPM_ONLY_MPI")) return;
  goipm_is_expected = true;
  GOIPM_TELL_INTERPOSERS(expect);
}

static bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

static const char *base_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

/* Returns where in the list the name is, or NULL. */
static const char *find(const char *list, const char *name) {
  size_t length = strlen(name);
  for (const char *slash = strchr(list, '/'); slash; slash = strchr(slash + 1, '/')) {
    if (strncmp(slash + 1, name, length) == 0 && slash[length + 1] == '/') return slash;
  }
  return NULL;
}

bool goipm_runs_others(const char *name) {
  return find(runners, name) || starts_with(name, "mpirun.") || starts_with(name, "mpiexec.");
}

struct libraries {
  bool openmp, mpi;
};

static int note_library(struct dl_phdr_info *object, size_t size, void *data) {
  (void)size;
  struct libraries *loaded = data;
  const char *name = base_name(object->dlpi_name);
  loaded->openmp |= starts_with(name, "libgomp") || starts_with(name, "libomp.") || starts_with(name, "libiomp");
  loaded->mpi |= starts_with(name, "libmpi");
  return 0;
}

static void find_executable(char path[PATH_MAX]) {
  ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - 1);
  path[length > 0 ? length : 0] = '\0';
}

static bool is_runner(const char *name, const char *script, const char *executable) {
  if (goipm_runs_others(name) || goipm_runs_others(executable)) return true;
  return (starts_with(executable, "python") || starts_with(name, "perl")) && goipm_runs_others(script);
}

bool goipm_is_runner(const char *script) {
  char path[PATH_MAX];
  find_executable(path);
  return is_runner(program_invocation_short_name, script, base_name(path));
}

enum role { RUNNER, TOOL, PROGRAM };

static enum role role_of(const char *name, const char *script, bool has_mpi) {
  char path[PATH_MAX];
  find_executable(path);
  bool python = starts_with(base_name(path), "python");
  if (is_runner(name, script, base_name(path))) return RUNNER;

  /* A rank starts at MPI_Init. Were it to end before that, over a bad argument, each rank would write a log. */
  if (has_mpi && (getenv("PMIX_RANK") || getenv("PMI_RANK"))) return TOOL;

  const char *named = getenv("IPM_RUN_NAMES"); /* the words of goipm run's command */
  if (python || (named && (find(named, name) || find(named, script) == named))) return PROGRAM;
  if (find(tools, name)) return TOOL;
  for (size_t i = 0; i < sizeof system_folders / sizeof *system_folders; i++) {
    if (starts_with(path, system_folders[i])) return TOOL;
  }
  return PROGRAM;
}

/* After the library's other constructors. glibc passes them the arguments of main. */
__attribute__((constructor(60000))) static void consider_process(int count, char **arguments) {
  if (!goipm_has_glibc() || !goipm_is_first_copy()) return;
  if (goipm_setting_is_on("IPM_OFF") || goipm_setting_is_on("IPM_ONLY_MPI")) return;
  int saved = errno;
  struct libraries loaded = {0};
  dl_iterate_phdr(note_library, &loaded);
  if (loaded.openmp) goipm_expect();

  const char *run = getenv("IPM_RUN");
  if (run && *run && count > 0) {
    enum role role = role_of(base_name(arguments[0]), count > 1 ? base_name(arguments[1]) : "", loaded.mpi);
    if (role != RUNNER) goipm_expect();
    if (role == TOOL) tool = getpid();
    if (role == PROGRAM) goipm_start(); /* now, so that counters and samples cover the whole run */
  }
  errno = saved;
}

/* A destructor, since the core cannot be loaded once those have all run. */
__attribute__((destructor)) static void start_if_busy(void) {
  struct timespec used;
  if (!tool || tool != getpid() || goipm_header || goipm_local.inside) return;
  if (clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used) == 0 && used.tv_sec >= REAL_WORK) goipm_start();
}
