/* The standard output and error that the process started with. Once the application has closed or replaced one, its
   number may stand for a file of results, which nothing of ours must land in. */
#include <errno.h>
#include <fcntl.h>
#include <linux/stat.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "goipm_base.h"

enum { OUT_OF_THE_WAY = 200 }; /* programs count on getting the lowest free descriptor */

static struct {
  bool open;
  struct goipm_identity identity;
} original[STDERR_FILENO + 1];
static int copy_of_stderr = -1;
static pid_t owner; /* a child of fork or vfork keeps no copy: whoever reads a daemon's stderr waits for its end */

/* On a parallel file system fstat asks the servers for the file's size, and statx need not. */
bool goipm_identify(int fd, struct goipm_identity *identity) {
  struct statx brief;
  struct stat full;
  if (syscall(SYS_statx, fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &brief) == 0) {
    *identity =
        (struct goipm_identity){makedev(brief.stx_dev_major, brief.stx_dev_minor), brief.stx_ino, brief.stx_mode};
    return true;
  }
  if (fstat(fd, &full) != 0) return false;
  *identity = (struct goipm_identity){full.st_dev, full.st_ino, full.st_mode};
  return true;
}

static bool stands_for(int fd, int stream) {
  struct goipm_identity now;
  return fd >= 0 && original[stream].open && goipm_identify(fd, &now) &&
         now.device == original[stream].identity.device && now.inode == original[stream].identity.inode;
}

void goipm_note_streams(void) {
  if (owner) return;
  int saved = errno;
  owner = getpid();
  for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
    original[fd].open = goipm_identify(fd, &original[fd].identity);
  errno = saved;
}

static void in_child(void) {
  int saved = errno;
  if (stands_for(copy_of_stderr, STDERR_FILENO)) syscall(SYS_close, copy_of_stderr);
  copy_of_stderr = -1;
  errno = saved;
}

__attribute__((constructor(101))) static void watch_forks(void) {
  goipm_note_streams();
  pthread_atfork(NULL, NULL, in_child);
}

/* No copy is kept of stdout, which a program closes to tell its reader that it has finished. */
void goipm_descriptors_go(unsigned first, unsigned last) {
  if (first > STDERR_FILENO || last < STDERR_FILENO || !(goipm_header || goipm_is_expected)) return;
  int saved = errno;
  if (copy_of_stderr < 0 && getpid() == owner && stands_for(STDERR_FILENO, STDERR_FILENO)) {
    copy_of_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, OUT_OF_THE_WAY);
    if (copy_of_stderr < 0) copy_of_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  }
  errno = saved;
}

/* The application may have closed the copy as well, and used its number again. */
int goipm_original_stream(int fd) {
  goipm_note_streams();
  if (stands_for(fd, fd)) return fd;
  return fd == STDERR_FILENO && stands_for(copy_of_stderr, fd) ? copy_of_stderr : -1;
}
