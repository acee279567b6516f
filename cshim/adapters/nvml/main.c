/* The watcher: one process on a host, which polls NVML for a job's ranks and answers them. cshim/nvidia/watcher.c has
   the dynamic linker run this library as a program, without libgoipm.so. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "readings.h"

enum { MOST_RANKS = 4096 };

static struct rank {
  pid_t pid;
  bool has_left;
} ranks[MOST_RANKS];
static size_t count;

static struct rank *find_rank(pid_t pid) {
  for (struct rank *rank = ranks; rank < ranks + count; rank++)
    if (rank->pid == pid) return rank;
  return NULL;
}

static bool is_rank(pid_t pid) { return find_rank(pid) != NULL; }

static bool is_needed(void) {
  for (struct rank *rank = ranks; rank < ranks + count; rank++) {
    rank->has_left |= !rank->has_left && kill(rank->pid, 0) != 0;
    if (!rank->has_left) return true;
  }
  return false;
}

static void answer(int fd) {
  static struct goipm_nvml_answer totals;
  struct ucred peer;
  if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0) return;
  if (peer.uid != geteuid() || peer.pid <= 0) return;
  struct rank *rank = find_rank(peer.pid);
  if (rank) rank->has_left = true;
  if (!rank && count < MOST_RANKS) ranks[count++].pid = peer.pid;
  totals_for(peer.pid, is_rank, &totals);
  send(fd, &totals, sizeof totals, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* It must keep none of the rank's files open, leave its core to it, and write no core file into its folder. */
static void leave_the_rank(void) {
  DIR *open_files = opendir("/proc/self/fd");
  if (!open_files) _exit(1);
  for (struct dirent *entry; (entry = readdir(open_files));) {
    int fd = strtol(entry->d_name, NULL, 10);
    if (entry->d_name[0] != '.' && fd != GOIPM_NVML_LISTENER && fd != dirfd(open_files)) close(fd);
  }
  closedir(open_files);
  for (int fd = 1; fd <= 2; fd++) open("/dev/null", O_WRONLY);
  cpu_set_t any;
  memset(&any, 0xff, sizeof any);
  syscall(SYS_sched_setaffinity, 0, sizeof any, &any);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  prctl(PR_SET_NAME, "goipm-nvml");
}

#if defined(__x86_64__) /* nothing has called it */
__attribute__((force_align_arg_pointer))
#endif
__attribute__((noreturn)) GOIPM_API void
watch_devices(void) {
  leave_the_rank();
  pthread_t poller;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 8 << 20); /* jobs set ulimit -s to gigabytes */
  if (pthread_create(&poller, &attributes, poll_devices, NULL) != 0) _exit(1);
  do {
    poll(&(struct pollfd){GOIPM_NVML_LISTENER, POLLIN, 0}, 1, 500);
    for (int fd; (fd = accept(GOIPM_NVML_LISTENER, NULL, NULL)) >= 0; close(fd)) answer(fd);
  } while (errno == EAGAIN && is_needed());
  _exit(0);
}
