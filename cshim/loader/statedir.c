/* Where state files lie, what they are called, and when they are cleared away. runtime/recovery knows the same
   folders and names. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "goipm.h"
#include "state.h"

/* A file is named SECONDS.PID.NANOSECONDS.HOST.goipm-state, so that a sweep need not open the young ones. */
static const char suffix[] = ".goipm-state";

enum {
  KEEP_SECONDS = 7 * 24 * 3600,
  /* The default folder is memory, which a job that crashes in a loop must not use up. */
  MANY_FILES = 1024,
  KEEP_SECONDS_AMONG_MANY = 600,
  /* These bound the time that one process gives to a sweep. */
  MAX_LISTED = 4096,
  MAX_OPENED = 32,
};

static bool ends_with(const char *text, const char *ending) {
  size_t length = strlen(text), tail = strlen(ending);
  return length >= tail && strcmp(text + length - tail, ending) == 0;
}

/* Writes to a mapping need not move the file's time, so a long job's last sign of life is in its header. */
static bool abandoned(int folder, const char *name, time_t before) {
  int fd = openat(folder, name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0) return false;
  struct stat file;
  struct goipm_header header = {0};
  bool old = fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_uid == geteuid() && file.st_mtime < before &&
             (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
             pread(fd, &header, sizeof header, sizeof(struct goipm_section)) >= 0 &&
             header.epoch / 1000000000 + header.latest.nanos / 1000000000 < before;
  close(fd);
  return old;
}

static void sweep(const char *folder, const char *own_ending, time_t now) {
  DIR *list = opendir(folder);
  if (!list) return;
  struct dirent *entry;
  int own = 0, opened = 0;
  for (int i = 0; i < MAX_LISTED && (entry = readdir(list)); i++) own += ends_with(entry->d_name, own_ending);
  rewinddir(list);
  for (int i = 0; i < MAX_LISTED && opened < MAX_OPENED && (entry = readdir(list)); i++) {
    const char *name = entry->d_name;
    time_t before = now - (own > MANY_FILES && ends_with(name, own_ending) ? KEEP_SECONDS_AMONG_MANY : KEEP_SECONDS);
    if (!ends_with(name, suffix) || strtoll(name, NULL, 10) >= before) continue;
    /* Files that must stay use up little of the allowance, or a long job's would shield all others. */
    if (abandoned(dirfd(list), name, before) ? unlinkat(dirfd(list), name, 0) == 0 : i % 8 == 0) opened++;
  }
  closedir(list);
}

static int create_in(char *path) {
  struct utsname system = {0};
  struct timespec now;
  char ending[sizeof system.nodename + sizeof suffix + 1], file[PATH_MAX];
  uname(&system);
  for (char *slash; (slash = strchr(system.nodename, '/'));) *slash = '_';
  snprintf(ending, sizeof ending, ".%s%s", system.nodename, suffix);
  clock_gettime(CLOCK_REALTIME, &now);
  sweep(path, ending, now.tv_sec);
  if (snprintf(file, sizeof file, "%s/%lld.%d.%ld%s", path, (long long)now.tv_sec, getpid(), now.tv_nsec, ending) >=
      (int)sizeof file) {
    errno = ENAMETOOLONG;
    return -1;
  }
  int fd = open(file, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (fd >= 0) strcpy(path, file);
  return fd;
}

/* Whether text has word in it, and not as a part of a longer one. */
static bool has_word(const char *text, const char *word) {
  for (const char *at = text; word && *word && (at = strstr(at, word)); at++)
    if ((at == text || !isalnum((unsigned char)at[-1])) && !isalnum((unsigned char)at[strlen(word)])) return true;
  return false;
}

static bool names_user(const char *folder) {
  char uid[24];
  snprintf(uid, sizeof uid, "%u", geteuid());
  return has_word(folder, uid) || has_word(folder, secure_getenv("USER")) || has_word(folder, secure_getenv("LOGNAME"));
}

/* NFS cannot refuse to replace. What is replaced there is an empty folder that another rank has just made alike. */
static int rename_to_new(const char *from, const char *to) {
  enum { NO_REPLACE = 1 };
  if (syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, NO_REPLACE) == 0) return 0;
  return errno == EEXIST ? -1 : rename(from, to);
}

/* Other users' folders may belong in this one too. So it is open to all whom the folder around it is open to, whatever
   this user's umask, and sticky if they can write. It gets its name last, since other ranks go by the mode that they
   find. */
static void make_parent(const char *path, mode_t around) {
  char draft[PATH_MAX];
  if (access(path, F_OK) == 0 || snprintf(draft, sizeof draft, "%s.XXXXXX", path) >= (int)sizeof draft ||
      !mkdtemp(draft))
    return;
  int fd = open(draft, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (fd >= 0) {
    fchmod(fd, S_IRWXU | (around & (S_ISGID | S_IRWXG | S_IRWXO)) | (around & (S_IWGRP | S_IWOTH) ? S_ISVTX : 0));
    close(fd);
  }
  if (rename_to_new(draft, path) != 0) rmdir(draft);
}

/* A new folder is private if it is the last, has the user's name, or lies in a private one. */
static int make_folders(char *path) {
  struct stat around;
  if (stat(path[0] == '/' ? "/" : ".", &around) != 0) return -1;
  for (char *name = path, *slash; (slash = strchr(name + 1, '/')) && slash[strspn(slash, "/")]; name = slash) {
    *slash = '\0';
    make_parent(path, names_user(name) ? 0 : around.st_mode);
    if (stat(path, &around) != 0) around.st_mode = 0;
    *slash = '/';
  }
  return mkdir(path, 0700) == 0 || errno == EEXIST ? 0 : -1;
}

static int create_in_chosen(char *path, const char *chosen) {
  char absolute[PATH_MAX]; /* the application may change its folder */
  snprintf(path, PATH_MAX, "%s", chosen);
  if (access(path, F_OK) != 0 && make_folders(path) != 0) return -1;
  if (!realpath(chosen, absolute)) return -1;
  return create_in(strcpy(path, absolute));
}

/* Anybody could have made a folder or a link of this name first. */
static int create_in_private(char *path, const char *shared) {
  struct stat folder;
  snprintf(path, PATH_MAX, "%s/goipm-%u", shared, geteuid());
  if ((mkdir(path, 0700) != 0 && errno != EEXIST) || lstat(path, &folder) != 0) return -1;
  if (!S_ISDIR(folder.st_mode) || folder.st_uid != geteuid() || (folder.st_mode & (S_IWGRP | S_IWOTH))) {
    errno = EPERM;
    return -1;
  }
  return create_in(path);
}

int goipm_state_create(char *path) {
  const char *chosen = secure_getenv("IPM_STATEDIR");
  if (chosen && chosen[0]) return create_in_chosen(path, chosen);
  int fd = create_in_private(path, "/dev/shm");
  return fd >= 0 ? fd : create_in_private(path, "/tmp");
}
