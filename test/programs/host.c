/* Things applications do to their own process. Usage: host CASE.
   Lines starting with "host:" and the exit status must be the same with and without the profiler. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <mpi.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static int rank(void) {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

/* Enough calls, all different from their neighbours, to fill the profiler's buffers many times. */
static void busy(int calls) {
  static char buffer[64];
  for (int i = 0; i < calls; i++) MPI_Bcast(buffer, i % 64, MPI_BYTE, 0, MPI_COMM_SELF);
}

static void file_limit(void) {
  struct rlimit limit;
  busy(100000);
  getrlimit(RLIMIT_NOFILE, &limit);
  printf("host: open files %ld\n", (long)limit.rlim_cur);
}

static void keeps_errno(void) {
  errno = EDOM;
  busy(100000);
  printf("host: errno %d\n", errno);
}

static void deep_handler(int signal) {
  volatile char frame[65536];
  for (size_t i = 0; i < sizeof frame; i += 8) frame[i] = signal;
}

static void timer_signals(void) {
  struct itimerval every_100us = {{0, 100}, {0, 100}}, off = {0};
  setitimer(ITIMER_REAL, &every_100us, NULL);
  busy(2000000);
  setitimer(ITIMER_REAL, &off, NULL);
}

static sigset_t awaited;

static void waits_for_signal(void) {
  busy(100000);
  for (int signal = 1; signal <= SIGRTMAX; signal++) {
    if (sigismember(&awaited, signal) != 1) continue;
    kill(getpid(), signal);
    usleep(50000);
    printf("host: got signal %d\n", sigtimedwait(&awaited, NULL, &(struct timespec){.tv_sec = 1}));
  }
}

static void keeps_handlers(void) {
  busy(100000);
  for (int signal = 1; signal < 32; signal++) {
    struct sigaction action;
    Dl_info owner = {0};
    if (sigaction(signal, NULL, &action) || action.sa_handler == SIG_DFL) continue;
    dladdr((void *)action.sa_handler, &owner);
    printf("host: signal %d goes to %s, on stack %d\n", signal, owner.dli_fname ?: "nobody",
           !!(action.sa_flags & SA_ONSTACK));
  }
  stack_t stack;
  sigaltstack(NULL, &stack);
  printf("host: alternate stack of %zu bytes\n", stack.ss_size);
}

static void forks(void) {
  int status;
  busy(100000);
  if (fork() == 0) {
    signal(SIGALRM, SIG_DFL);
    alarm(10);
    FILE *sink = fopen("/dev/null", "w");
    for (int i = 0; i < 100000; i++) fputc('x', sink), fflush(sink);
    exit(7);
  }
  wait(&status);
  printf("host: child %d, shell %d\n", status, system("exit 3"));
}

static void traps_floating_point(void) {
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  busy(100000);
  printf("host: traps %d\n", fegetexcept());
}

static void crashes(void) {
  busy(100000);
  *(volatile int *)0 = 1;
}

static void skips_finalize(void) {
  busy(100000);
  exit(5);
}

static void aborts(void) {
  busy(100000);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank() == 0) MPI_Abort(MPI_COMM_WORLD, 9);
  MPI_Barrier(MPI_COMM_WORLD);
}

static volatile sig_atomic_t urgent;
static void count_urgent(int signal) { urgent += signal == SIGURG; }

static void gets_no_urgent_signal(void) {
  signal(SIGURG, count_urgent);
  busy(2000000);
  MPI_Finalize();
  printf("host: %d urgent signals\n", urgent);
  exit(0);
}

static int release_peer(MPI_Comm comm, int key, void *value, void *state) {
  return MPI_Send(&key, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
}

/* Rank 1 cannot reach MPI_Finalize until rank 0 is inside it. */
static void calls_from_finalize(void) {
  int key;
  busy(100000);
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, release_peer, &key, NULL);
  if (rank() == 0) MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
  if (rank() == 1) MPI_Recv(&key, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static jmp_buf rescue;
static void jump(MPI_Comm *comm, int *error, ...) { longjmp(rescue, 1); }

static void jumps_out_of_a_call(void) {
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(jump, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  if (!setjmp(rescue)) MPI_Send(&handler, 1, MPI_BYTE, 99, 0, MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
  busy(100000);
}

static void closes_descriptors(void) {
  busy(100000);
  MPI_Finalize();
  for (int fd = 3; fd < 777; fd++) close(fd);
  usleep(400000);
  printf("host: still here\n");
  exit(0);
}

static void limits_file_size(void) {
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, RLIM_INFINITY});
  busy(100000);
}

static void loses_its_reader(void) {
  int ends[2], kept = dup(1);
  signal(SIGPIPE, SIG_DFL);
  busy(100000);
  if (pipe(ends) || close(ends[0]) || dup2(ends[1], 1) < 0) exit(1);
  MPI_Finalize();
  dup2(kept, 1);
  printf("host: still here\n");
  exit(0);
}

static char *program;

static void spawns(void) {
  MPI_Comm family;
  int word = 42;
  MPI_Comm_get_parent(&family);
  busy(100000);
  if (family == MPI_COMM_NULL) {
    MPI_Comm_spawn(program, (char *[]){"spawns", NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &family,
                   MPI_ERRCODES_IGNORE);
    if (rank() == 0) MPI_Send(&word, 1, MPI_INT, 0, 0, family);
  } else {
    MPI_Recv(&word, 1, MPI_INT, MPI_ANY_SOURCE, 0, family, MPI_STATUS_IGNORE);
    printf("host: the child got %d\n", word);
  }
  MPI_Comm_disconnect(&family);
}

/* ---- These print what the profiler may change, for a test to bound. ---- */

static long status_field(const char *path, const char *name) {
  char line[256];
  long value = 0;
  FILE *status = fopen(path, "r");
  while (status && fgets(line, sizeof line, status))
    if (strncmp(line, name, strlen(name)) == 0) value = atol(line + strlen(name) + 1);
  if (status) fclose(status);
  return value;
}

static void shows_address_space(void) {
  busy(100000);
  printf("figure: %ld\n", status_field("/proc/self/status", "VmSize"));
}

/* Threads may not share a communicator in a collective. */
static void sends(int calls) {
  while (calls--) MPI_Send(&calls, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
}

static void *few_calls(void *unused) {
  sends(50);
  return unused;
}

static void run_threads(int rounds, void *(*work)(void *)) {
  pthread_t threads[8];
  while (rounds--) {
    for (int i = 0; i < 8; i++) pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < 8; i++) pthread_join(threads[i], NULL);
  }
}

static void short_lived_threads(void) {
  run_threads(25, few_calls);
  long before = status_field("/proc/self/status", "VmRSS");
  run_threads(375, few_calls);
  printf("figure: %ld\n", status_field("/proc/self/status", "VmRSS") - before);
}

static void *many_calls(void *unused) {
  sends(20000);
  return unused;
}

static void busy_threads(void) { run_threads(1, many_calls); }

static long sleeps_of_other_threads(void) {
  long sleeps = 0;
  DIR *tasks = opendir("/proc/self/task");
  for (struct dirent *task; (task = readdir(tasks));) {
    char path[300];
    snprintf(path, sizeof path, "/proc/self/task/%s/status", task->d_name);
    if (atoi(task->d_name) > 0 && atoi(task->d_name) != getpid())
      sleeps += status_field(path, "voluntary_ctxt_switches");
  }
  closedir(tasks);
  return sleeps;
}

static void shows_wakeups_per_second(void) {
  double start = MPI_Wtime();
  long before = sleeps_of_other_threads();
  while (MPI_Wtime() < start + 1) busy(10000);
  printf("figure: %.0f\n", (sleeps_of_other_threads() - before) / (MPI_Wtime() - start));
}

/* Takes the profiler's table away on rank 1, so that Go faults. A section's third word is its kind. */
static void breaks_the_table(void) {
  enum { TABLE = 5 };
  char line[1024];
  busy(100000);
  FILE *maps = fopen("/proc/self/maps", "r");
  while (rank() == 1 && fgets(line, sizeof line, maps)) {
    char *start, *end;
    if (strstr(line, getenv("IPM_STATEDIR")) && sscanf(line, "%p-%p", (void **)&start, (void **)&end) == 2)
      for (char *page = start; page + 8192 <= end; page += 4096)
        if (memcmp(page, "oIPM", 4) == 0 && ((int *)page)[2] == TABLE)
          mprotect(page + 4096, 4096, PROT_NONE), page = end;
  }
}

int main(int argc, char **argv) {
#define CASE(name) \
  if (strcmp(argv[1], #name) == 0) name()
  int provided;
  program = argv[0];
  struct rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = 777;
  setrlimit(RLIMIT_NOFILE, &limit);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = deep_handler, .sa_flags = SA_RESTART}, NULL);
  signal(SIGPIPE, SIG_IGN);
  const int signals[] = {SIGUSR1, SIGCHLD, SIGPROF, SIGRTMIN};
  sigemptyset(&awaited);
  for (int i = 0; i < 4; i++) sigaddset(&awaited, signals[i]);
  sigprocmask(SIG_BLOCK, &awaited, NULL);

  MPI_Init_thread(&argc, &argv, strstr(argv[1], "threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
  static char lines[4096];
  setvbuf(stdout, lines, _IOLBF, sizeof lines); /* MPICH has made it unbuffered, and ranks would share lines */
  CASE(file_limit);
  CASE(keeps_errno);
  CASE(timer_signals);
  CASE(waits_for_signal);
  CASE(keeps_handlers);
  CASE(forks);
  CASE(traps_floating_point);
  CASE(crashes);
  CASE(skips_finalize);
  CASE(aborts);
  CASE(gets_no_urgent_signal);
  CASE(calls_from_finalize);
  CASE(jumps_out_of_a_call);
  CASE(closes_descriptors);
  CASE(limits_file_size);
  CASE(loses_its_reader);
  CASE(spawns);
  CASE(shows_address_space);
  CASE(short_lived_threads);
  CASE(busy_threads);
  CASE(shows_wakeups_per_second);
  CASE(breaks_the_table);
  MPI_Finalize();
  printf("host: finished\n");
}
