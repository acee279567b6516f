/* What each descriptor stands for. It is looked at once, when it is opened or first used. */
#include "io.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

uint32_t goipm_io_descriptors[IO_DESCRIPTORS];
unsigned goipm_io_descriptors_end;

enum { PATH_SIZE = sizeof((struct goipm_io_file *)0)->path }; /* small enough for a signal's stack */

static bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

static bool is_file_path(const char *path) {
  return !starts_with(path, "/proc/") && !starts_with(path, "/sys/") && !starts_with(path, "/memfd:");
}

static ssize_t read_path(int fd, char *path, size_t size) {
  static const char folder[] = "/proc/self/fd/";
  char link[sizeof folder + 10], *start = link + sizeof link - 1;
  *start = '\0';
  do *--start = '0' + fd % 10;
  while (fd /= 10);
  start -= sizeof folder - 1;
  return readlink(memcpy(start, folder, sizeof folder - 1), path, size);
}

/* Returns what goipm_io_descriptors holds: 0 if fd is not open. */
static uint32_t identify(struct goipm_io_state *state, int fd) {
  struct goipm_identity file;
  if (!goipm_identify(fd, &file)) return 0;
  if (!S_ISREG(file.mode) && !S_ISBLK(file.mode)) return IO_NOT_A_FILE;

  char path[PATH_SIZE];
  ssize_t length = read_path(fd, path, sizeof path);
  if (length <= 0) return GOIPM_IO_OTHER_FILES;
  bool cut = length == sizeof path;
  if (cut)
    memcpy(path + (length -= 4), "...", 4);
  else
    path[length] = '\0';
  if (path[0] != '/' || !is_file_path(path)) return IO_NOT_A_FILE;

  static const char deleted[] = " (deleted)";
  ssize_t kept = length - (sizeof deleted - 1);
  if (kept > 0 && strcmp(path + kept, deleted) == 0) path[kept] = '\0';
  return goipm_io_admit(state, path, cut ? file.inode : 0);
}

static void remember(int fd, uint32_t file) {
  unsigned end = __atomic_load_n(&goipm_io_descriptors_end, __ATOMIC_RELAXED);
  while (end <= (unsigned)fd && !__atomic_compare_exchange_n(&goipm_io_descriptors_end, &end, fd + 1, true,
                                                             __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
  __atomic_store_n(&goipm_io_descriptors[fd], file, __ATOMIC_RELAXED);
}

uint32_t goipm_io_classify(int fd) {
  struct goipm_io_state *state = io_state();
  /* A child of vfork shares this memory, but has descriptors of its own. */
  if (!state || getpid() != goipm_io_window.pid) return 0;
  int saved = errno;
  uint32_t file = identify(state, fd);
  errno = saved;
  if (file && fd < IO_DESCRIPTORS) remember(fd, file);
  return file == IO_NOT_A_FILE ? 0 : file;
}

void goipm_io_forget_range(unsigned first, unsigned last) {
  unsigned end = __atomic_load_n(&goipm_io_descriptors_end, __ATOMIC_RELAXED);
  for (unsigned fd = first; fd < end && fd <= last; fd++) io_forget(fd);
}

static bool names_a_file(const char *path) {
  return !path || (is_file_path(path) && (!starts_with(path, "/dev/") || starts_with(path, "/dev/shm/")));
}

/* A search that finds nothing costs as much as one that does, so it counts too. */
static bool sought_a_file(const char *path) { return errno != EFAULT && names_a_file(path); }

void goipm_io_end_open(struct io_timer timer, enum io_call call, const char *path, int fd) {
  io_forget(fd);
  if (!timer.file) {
    if (fd >= 0 && !goipm_io_window.pid && !goipm_local.inside && names_a_file(path))
      goipm_io_window.missed_a_file = true;
    return;
  }
  uint64_t end = goipm_ticks();
  uint32_t file = fd >= 0 ? goipm_io_classify(fd) : sought_a_file(path) ? GOIPM_IO_NO_FILE : 0;
  if (file) goipm_io_count(file, call, GOIPM_IO_MANAGES, 0, timer.start, end);
}

/* Forgets before the call as well as after it: another thread may be given the number before the call returns. */
struct io_timer goipm_io_begin_close(int fd) {
  goipm_descriptors_go(fd, fd);
  uint32_t file = io_file(fd);
  io_forget(fd);
  return io_time(file);
}
