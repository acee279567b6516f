/* A rank's dealings with the watcher, the process that polls NVML (cshim/adapters/nvml). NVML is kept out of the ranks:
   it may block for seconds, holds descriptors, and fails in the forked children of a process that has started it.

   The ranks of a host meet at an abstract socket, and the first to bind it starts the watcher. Each connects as its
   window opens and as it closes, and holds nothing in between. */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "../base/dynamic.h"
#include "given.h"
#include "goipm_gpu.h"
#include "spawn.h"

enum { LONGEST_WAIT = 2000 }; /* milliseconds, for a watcher that has been stopped */

static const double enough = 0.75; /* of the window, for readings to speak for all of it */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_driver;
static struct {
  bool open, tried, joined;
  int64_t opened;  /* nanoseconds */
  double unloaded; /* seconds from then for which the process had no driver, and so used no device */
  struct sockaddr_un address;
} window;

/* ---- The socket ---- */

/* Ranks share a watcher only if they may use the same devices and know each other's process IDs. A scheduler can give
   each a cgroup of its own, which access obeys. The only rank of a job keeps its cookie in MPI_Init, and must not meet
   the watcher that it has just left. */
static struct sockaddr_un choose_address(const struct goipm_header *header) {
  uint64_t allowed = 0;
  for (int minor = 0; minor < GOIPM_NVML_DEVICES; minor++) {
    char path[32];
    snprintf(path, sizeof path, "/dev/nvidia%d", minor);
    allowed |= (uint64_t)(access(path, R_OK | W_OK) == 0) << minor;
  }
  const char *instances = strstr(goipm_visible_devices(), "MIG-") ?: "";
  struct stat pids = {0};
  stat("/proc/self/ns/pid", &pids);
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "goipm-nvml-%lx-%d-%lx-%lx-%x", header->cookie,
           !!(header->flags & GOIPM_FLAG_MPI), allowed, (uint64_t)pids.st_ino, goipm_gnu_hash(instances));
  return address;
}

static int new_socket(void) { return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0); }

/* Returns a descriptor, or -1. */
static int call_watcher(void) {
  int fd = new_socket();
  struct ucred peer;
  if (fd < 0) return -1;
  if (connect(fd, (struct sockaddr *)&window.address, sizeof window.address) == 0 &&
      getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 && peer.uid == geteuid())
    return fd;
  close(fd);
  return -1;
}

static bool knock(void) {
  int fd = call_watcher();
  if (fd >= 0) close(fd);
  return fd >= 0;
}

static bool start_or_find_watcher(void) {
  int listener = new_socket();
  if (listener < 0) return false;
  bool is_first = bind(listener, (struct sockaddr *)&window.address, sizeof window.address) == 0;
  bool is_late = !is_first && errno == EADDRINUSE;
  bool joined = is_first && listen(listener, SOMAXCONN) == 0 && knock() && goipm_spawn_part("nvml.so", listener);
  close(listener);
  /* The first may have yet to listen. */
  for (int try = 0; is_late && try < 100 && !(joined = knock()); try++) usleep(1000);
  return joined;
}

static bool ask(struct goipm_nvml_answer *answer) {
  struct pollfd reply = {call_watcher(), POLLIN, 0};
  if (reply.fd < 0) return false;
  uint64_t deadline = goipm_monotonic() + LONGEST_WAIT * UINT64_C(1000000);
  while (poll(&reply, 1, LONGEST_WAIT / 10) <= 0 && goipm_monotonic() < deadline) continue;
  bool whole = recv(reply.fd, answer, sizeof *answer, 0) == sizeof *answer;
  close(reply.fd);
  return whole && answer->count <= GOIPM_NVML_DEVICES;
}

/* ---- The window's end ---- */

static void hand_in(const struct goipm_nvml_device *device, bool allocated, double seconds) {
  bool used = device->use == GOIPM_NVML_USED;
  bool unknown = !used && (device->use == GOIPM_NVML_MAYBE_USED || device->listed < enough * seconds);
  if (!allocated && !used && !(unknown && has_driver)) return;
  int number = goipm_gpu_device(device->uuid, device->name, device->index);
  if (used) goipm_gpu_use(number);
  /* A watcher that the loading of the driver has started has missed a time in which no rank had a kernel. */
  double known = device->watched + window.unloaded < seconds ? device->watched + window.unloaded : seconds;
  double watched = device->watched > known ? device->watched : known;
  if (!device->watched || watched < enough * seconds) watched = 0;
  struct goipm_gpu_summary summary = {
      .allocated = allocated,
      .use_unknown = unknown,
      .watched = watched,
      .utilisation = watched > 0 ? device->busy / watched : 0,
      .joules = device->metered > enough * seconds ? device->joules / device->metered * seconds : 0,
      .peak_memory = device->peak_memory,
      .total_memory = device->total_memory,
  };
  goipm_gpu_summarise(number, &summary);
}

static void flush(void) {
  pthread_mutex_lock(&lock);
  bool joined = window.joined;
  window.open = window.joined = false;
  pthread_mutex_unlock(&lock);
  struct goipm_nvml_answer *answer = joined ? malloc(sizeof *answer) : NULL;
  if (!answer) return;
  double seconds = (goipm_monotonic() - window.opened) * 1e-9;
  if (!ask(answer)) {
    goipm_warn("the GPUs' utilisation, memory and energy are not measured: the process that reads NVML has failed");
  } else if (answer->state == GOIPM_NVML_STARTING) {
    goipm_warn("the GPUs' utilisation, memory and energy are not measured: NVML had not answered when the run ended");
  } else if (answer->state == GOIPM_NVML_ABSENT) {
    goipm_debug("NVML is missing or has no device; goipm doctor says which");
  } else {
    uint64_t given = goipm_given_devices(answer, has_driver);
    for (unsigned i = 0; i < answer->count; i++) hand_in(&answer->devices[i], given >> i & 1, seconds);
  }
  free(answer);
}

/* ---- Its start ---- */

static void join_if_needed(bool for_new_driver) {
  static const struct goipm_gpu_adapter adapter = {.flush = flush};
  static bool attached;
  const struct goipm_header *header = goipm_header;
  pthread_mutex_lock(&lock);
  bool joins = header && window.open && !window.tried && (has_driver || goipm_is_given_any());
  if (joins) {
    window.tried = true;
    window.unloaded = for_new_driver ? (goipm_monotonic() - window.opened) * 1e-9 : 0;
    window.address = choose_address(header);
    joins = window.joined = start_or_find_watcher();
    if (!joins) goipm_debug("the process that reads NVML could not be started");
  }
  bool attaches = joins && !attached;
  attached |= attaches;
  pthread_mutex_unlock(&lock);
  if (attaches) goipm_gpu_attach(&adapter);
}

static int is_driver(struct dl_phdr_info *object, size_t size, void *unused) {
  (void)size, (void)unused;
  return object->dlpi_name && strncmp(basename(object->dlpi_name), "libcuda.so", strlen("libcuda.so")) == 0;
}

static void open_window(void) {
  const struct goipm_header *header = goipm_header;
  bool in_mpi_init = (header->flags & (GOIPM_FLAG_MPI_CALLED | GOIPM_FLAG_MPI)) == GOIPM_FLAG_MPI_CALLED;
  if (in_mpi_init || !(header->modules & GOIPM_MODULE_GPU)) return;
  goipm_note_given();
  bool loaded = dl_iterate_phdr(is_driver, NULL);
  pthread_mutex_lock(&lock);
  if (window.joined) knock(); /* that of the time before MPI_Init is no longer needed */
  has_driver |= loaded;
  window.open = true;
  window.tried = window.joined = false;
  window.opened = header->flags & GOIPM_FLAG_MPI ? header->latest.nanos : header->loaded.nanos;
  pthread_mutex_unlock(&lock);
  join_if_needed(false);
}

GOIPM_INTERPOSER(.open = open_window);

/* CUDA's runtime opens the driver at its first call. */
void goipm_notice_driver(const void *code) {
  struct dl_phdr_info object;
  if (!goipm_header || has_driver || !goipm_object_at(code, &object) || !is_driver(&object, 0, NULL)) return;
  int saved = errno, cancellation;
  uintptr_t inside = goipm_local.inside;
  goipm_local.inside = UINTPTR_MAX;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  __atomic_store_n(&has_driver, true, __ATOMIC_SEQ_CST);
  join_if_needed(true);
  pthread_setcancelstate(cancellation, NULL);
  goipm_local.inside = inside;
  errno = saved;
}
