/* The state file: sections that outlive a kill because they are mapped from node-local storage. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "goipm.h"
#include "state.h"

enum { MAX_SECTIONS = 16 * GOIPM_MAX_THREADS };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct goipm_section **sections;
static size_t count;
static char path[PATH_MAX]; /* "" while there is no file */
static struct stat made;
static off_t end;
static bool complained;

static void *anonymous(void *place, size_t size) {
  void *data = mmap(place, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | (place ? MAP_FIXED : 0), -1, 0);
  return data == MAP_FAILED ? NULL : data;
}

/* No descriptor is kept, since applications close those that they do not know. The path may by now name a file
   that somebody else has put there. */
static int reopen(void) {
  struct stat found;
  int fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0 || (fstat(fd, &found) == 0 && found.st_dev == made.st_dev && found.st_ino == made.st_ino)) return fd;
  close(fd);
  errno = ESTALE;
  return -1;
}

/* A write to a page that was not reserved raises SIGBUS on a full tmpfs, and growth past ulimit -f raises SIGXFSZ. */
static void *extend(int fd, size_t extent) {
  struct rlimit limit;
  int error = getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)end + extent > limit.rlim_cur ? EFBIG : EINTR;
  for (int tries = 0; error == EINTR && tries < 100; tries++) error = posix_fallocate(fd, end, (off_t)extent);
  if (error) {
    errno = error;
    return NULL;
  }
  void *data = mmap(NULL, extent, PROT_READ | PROT_WRITE, MAP_SHARED, fd, end);
  if (data == MAP_FAILED) return NULL;
  end += (off_t)extent;
  return data;
}

static void *from_file(size_t extent) {
  bool first = count == 0;
  if (!first && !path[0]) return NULL;
  int fd = first ? goipm_state_create(path) : reopen();
  void *data = NULL;
  if (fd >= 0) {
    /* The lock lasts as long as the mapping, and so tells a running process from a dead one. */
    if (first && fstat(fd, &made) == 0) flock(fd, LOCK_SH | LOCK_NB);
    data = extend(fd, extent);
  }
  int error = errno;
  if (fd >= 0) close(fd);
  if (data) return data;
  if (!complained) {
    complained = true;
    goipm_say(
        "cannot keep state in %s: %s. Profiling goes on, but goipm top and goipm recover will miss %s; "
        "set IPM_STATEDIR to a local folder with room",
        path, strerror(error), first ? "this job" : "part of this job");
  }
  if (first) {
    if (fd >= 0) unlink(path);
    path[0] = '\0';
  }
  return NULL;
}

static struct goipm_section *add(uint32_t kind, uint32_t index, size_t size) {
  if (!sections) sections = anonymous(NULL, MAX_SECTIONS * sizeof *sections);
  if (!sections || count == MAX_SECTIONS || size > SIZE_MAX / 4) return NULL;
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  size_t extent = (sizeof(struct goipm_section) + size + page - 1) / page * page;
  struct goipm_section *section = from_file(extent);
  bool partial = !section;
  if (partial) section = anonymous(NULL, extent);
  if (!section) return NULL;
  *section = (struct goipm_section){
      .version = GOIPM_STATE_VERSION, .kind = kind, .index = index, .size = size, .extent = extent};
  __atomic_store_n(&section->magic, GOIPM_STATE_MAGIC, __ATOMIC_RELEASE);
  sections[count] = section;
  __atomic_store_n(&count, count + 1, __ATOMIC_RELEASE);
  if (partial && sections[0]->kind == GOIPM_SECTION_HEADER) {
    __atomic_fetch_or(&((struct goipm_header *)(sections[0] + 1))->flags, GOIPM_FLAG_PARTIAL, __ATOMIC_RELAXED);
  }
  return section;
}

void *goipm_state_add(uint32_t kind, uint32_t index, size_t size) {
  int error = errno, cancel;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
  uintptr_t inside = goipm_local.inside;
  goipm_local.inside = UINTPTR_MAX;
  pthread_mutex_lock(&lock);
  struct goipm_section *section = add(kind, index, size);
  pthread_mutex_unlock(&lock);
  goipm_local.inside = inside;
  pthread_setcancelstate(cancel, NULL);
  errno = error;
  return section ? section + 1 : NULL;
}

struct goipm_section *goipm_state_section(size_t number) {
  return number < __atomic_load_n(&count, __ATOMIC_ACQUIRE) ? sections[number] : NULL;
}

const char *goipm_state_path(void) { return path; }

void goipm_state_remove(void) {
  int error = errno;
  pthread_mutex_lock(&lock);
  if (path[0]) unlink(path);
  path[0] = '\0';
  pthread_mutex_unlock(&lock);
  errno = error;
}

void goipm_state_forget(void) {
  int error = errno;
  lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER; /* its holder may be a thread that the fork left behind */
  for (size_t i = 0; i < count; i++) {
    struct goipm_section head = *sections[i];
    if (anonymous(sections[i], head.extent)) *sections[i] = head;
  }
  path[0] = '\0';
  errno = error;
}
