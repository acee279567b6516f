/* The profiler's own output. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "goipm_base.h"

static const int raised_by_writes[] = {SIGPIPE, SIGXFSZ};

void goipm_retract_signals(const sigset_t *before) {
  sigset_t now, one;
  sigpending(&now);
  for (int i = 0; i < 2; i++) {
    if (!sigismember(&now, raised_by_writes[i]) || sigismember(before, raised_by_writes[i])) continue;
    sigemptyset(&one);
    sigaddset(&one, raised_by_writes[i]);
    sigtimedwait(&one, NULL, &(struct timespec){0});
  }
}

static bool write_all(int fd, const char *text, size_t size) {
  enum { PATIENCE_MS = 5000 }; /* launchers hand out non-blocking pipes */
  while (size > 0) {
    ssize_t written = write(fd, text, size);
    if (written > 0) {
      text += written, size -= written;
    } else if (errno != EINTR && (errno != EAGAIN || poll(&(struct pollfd){fd, POLLOUT, 0}, 1, PATIENCE_MS) <= 0)) {
      return false;
    }
  }
  return true;
}

/* A descendant's own streams may be what its parent parses. internal/launch makes the files; another host has none. */
static bool hand_to_goipm_run(int stream, const char *text, size_t size) {
  const char *folder = secure_getenv("IPM_RUN_OUTPUT");
  char path[PATH_MAX];
  struct stat file;
  if (!folder || *folder != '/' || snprintf(path, sizeof path, "%s/%d", folder, stream) >= PATH_MAX) return false;
  int fd = open(path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0) return false;
  bool handed = fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_uid == geteuid() && file.st_nlink == 1 &&
                write_all(fd, text, size);
  close(fd);
  return handed;
}

static bool write_original(int stream, const char *text, size_t size) {
  int fd = goipm_original_stream(stream);
  FILE *buffered = stream == STDOUT_FILENO ? stdout : stderr;
  if (fd == stream && ftrylockfile(buffered) == 0) {
    fflush(buffered);
    funlockfile(buffered);
  }
  if (fd >= 0) write_all(fd, text, size);
  return fd >= 0;
}

void goipm_print(int fd, const char *text, size_t size) {
  int saved = errno;
  uintptr_t inside = goipm_local.inside;
  sigset_t quiet, mask, pending;
  goipm_local.inside = UINTPTR_MAX;
  sigemptyset(&quiet);
  for (int i = 0; i < 2; i++) sigaddset(&quiet, raised_by_writes[i]);
  pthread_sigmask(SIG_BLOCK, &quiet, &mask);
  sigpending(&pending);

  if (!hand_to_goipm_run(fd, text, size) && !write_original(fd, text, size) && fd == STDOUT_FILENO)
    write_original(STDERR_FILENO, text, size);

  goipm_retract_signals(&pending);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  goipm_local.inside = inside;
  errno = saved;
}

static int launcher_rank(void) {
  static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK",       "PMI_ID",      "PMIX_RANK",
                                      "PALS_RANKID",          "FLUX_TASK_RANK", "SLURM_PROCID"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    const char *value = getenv(names[i]);
    if (value) return atoi(value);
  }
  return 0;
}

__attribute__((format(printf, 2, 0))) static void say(bool with_rank, const char *format, va_list arguments) {
  char line[1024];
  int saved = errno;
  size_t length = with_rank ? snprintf(line, sizeof line, "goipm: rank %d: ", launcher_rank())
                            : snprintf(line, sizeof line, "goipm: ");
  errno = saved;
  vsnprintf(line + length, sizeof line - length - 1, format, arguments);
  for (; line[length]; length++)
    if ((unsigned char)line[length] < ' ') line[length] = ' ';
  line[length++] = '\n';
  goipm_print(STDERR_FILENO, line, length);
}

void goipm_say(const char *format, ...) {
  bool debugging = goipm_setting_is_on("IPM_DEBUG");
  if (!debugging && launcher_rank() != 0) return;
  va_list arguments;
  va_start(arguments, format);
  say(debugging, format, arguments);
  va_end(arguments);
}

void goipm_debug(const char *format, ...) {
  if (!goipm_setting_is_on("IPM_DEBUG")) return;
  va_list arguments;
  va_start(arguments, format);
  say(true, format, arguments);
  va_end(arguments);
}
