/* The log's writes, for transport.go. A lock or a file server may keep them waiting for long, so they take signals as
   the application would, which only C can. Both return 0, or an errno. */
#ifndef GOIPM_CORE_WRITE_H
#define GOIPM_CORE_WRITE_H

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "goipm_core.h"

/* Closes fd, which is when NFS sends the data and reports a full disk. */
static int write_and_close(int fd, int64_t offset, const char *data, size_t size) {
  int error = 0;
  for (size_t done = 0; done < size && !error;) {
    ssize_t written = pwrite(fd, data + done, size - done, offset + (int64_t)done);
    if (written > 0) {
      done += written;
    } else if (written == 0 || errno != EINTR) {
      error = written ? errno : ENOSPC;
    }
  }
  return close(fd) == 0 || error || errno == EINTR ? error : errno;
}

static int goipm_write_own(int fd, int64_t offset, const void *data, size_t size) {
  int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) return errno;
  goipm_gate_pause();
  int error = write_and_close(copy, offset, data, size);
  goipm_gate_resume();
  return error;
}

/* NFS keeps two hosts' writes to one page apart only under a lock. A file system without locks needs none. */
static int goipm_write_shared(const char *path, int64_t offset, const void *data, size_t size) {
  struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = offset, .l_len = size};
  int fd;
  goipm_gate_pause();
  while ((fd = open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC)) < 0 && errno == EINTR) continue;
  while (fd >= 0 && fcntl(fd, F_SETLKW, &range) != 0 && errno == EINTR) continue;
  int error = fd < 0 ? errno : write_and_close(fd, offset, data, size);
  goipm_gate_resume();
  return error;
}

#endif
