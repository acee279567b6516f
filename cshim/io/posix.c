/* The interposers of calls on descriptors. Each form of a call counts under the name that the source used. */
#include "io.h"

#include <fcntl.h>
#include <stdarg.h>

struct iovec;

#define OPENS(symbol, call, path, arguments, ...)    \
  FORWARDER(int, symbol, __VA_ARGS__) {              \
    struct io_timer timer = io_begin_open();         \
    int fd = REAL(symbol) arguments;                 \
    goipm_io_end_open(timer, CALL_##call, path, fd); \
    return fd;                                       \
  }

GOIPM_INLINE bool needs_mode(int flags) { return flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE; }

#define OPENS_WITH_MODE(symbol, call, arguments, ...)           \
  FORWARDER(int, symbol, __VA_ARGS__, ...) {                    \
    va_list rest;                                               \
    va_start(rest, flags);                                      \
    mode_t mode = needs_mode(flags) ? va_arg(rest, mode_t) : 0; \
    va_end(rest);                                               \
    struct io_timer timer = io_begin_open();                    \
    int fd = REAL(symbol) arguments;                            \
    goipm_io_end_open(timer, CALL_##call, path, fd);            \
    return fd;                                                  \
  }

#define MOVES(symbol, call, use, arguments, ...)       \
  FORWARDER(ssize_t, symbol, int fd, __VA_ARGS__) {    \
    struct io_timer timer = io_begin(fd);              \
    ssize_t bytes = REAL(symbol) arguments;            \
    io_end(timer, CALL_##call, GOIPM_IO_##use, bytes); \
    return bytes;                                      \
  }

#define MANAGES(type, symbol, call, arguments, ...)  \
  FORWARDER(type, symbol, __VA_ARGS__) {             \
    struct io_timer timer = io_begin(fd);            \
    type result = REAL(symbol) arguments;            \
    io_end(timer, CALL_##call, GOIPM_IO_MANAGES, 0); \
    return result;                                   \
  }

/* A copy is a write, unless only its source is a file. */
#define COPIES(symbol, call, arguments, ...)                                      \
  FORWARDER(ssize_t, symbol, __VA_ARGS__) {                                       \
    uint32_t target = io_file(to);                                                \
    struct io_timer timer = io_time(target ? target : io_file(from));             \
    ssize_t bytes = REAL(symbol) arguments;                                       \
    io_end(timer, CALL_##call, target ? GOIPM_IO_WRITES : GOIPM_IO_READS, bytes); \
    return bytes;                                                                 \
  }

/* clang-format off */
OPENS_WITH_MODE(open, open, (path, flags, mode), const char *path, int flags)
OPENS_WITH_MODE(open64, open, (path, flags, mode), const char *path, int flags)
OPENS_WITH_MODE(openat, openat, (folder, path, flags, mode), int folder, const char *path, int flags)
OPENS_WITH_MODE(openat64, openat, (folder, path, flags, mode), int folder, const char *path, int flags)
OPENS(__open_2, open, path, (path, flags), const char *path, int flags)
OPENS(__open64_2, open, path, (path, flags), const char *path, int flags)
OPENS(__openat_2, openat, path, (folder, path, flags), int folder, const char *path, int flags)
OPENS(__openat64_2, openat, path, (folder, path, flags), int folder, const char *path, int flags)
OPENS(creat, creat, path, (path, mode), const char *path, mode_t mode)
OPENS(creat64, creat, path, (path, mode), const char *path, mode_t mode)
OPENS(mkstemp, mkstemp, path, (path), char *path)
OPENS(mkstemp64, mkstemp, path, (path), char *path)
OPENS(mkostemp, mkostemp, path, (path, flags), char *path, int flags)
OPENS(mkostemp64, mkostemp, path, (path, flags), char *path, int flags)
OPENS(mkstemps, mkstemps, path, (path, suffix), char *path, int suffix)
OPENS(mkstemps64, mkstemps, path, (path, suffix), char *path, int suffix)
OPENS(mkostemps, mkostemps, path, (path, suffix, flags), char *path, int suffix, int flags)
OPENS(mkostemps64, mkostemps, path, (path, suffix, flags), char *path, int suffix, int flags)

MOVES(read, read, READS, (fd, data, size), void *data, size_t size)
MOVES(__read_chk, read, READS, (fd, data, size, room), void *data, size_t size, size_t room)
MOVES(pread, pread, READS, (fd, data, size, at), void *data, size_t size, off_t at)
MOVES(pread64, pread, READS, (fd, data, size, at), void *data, size_t size, off_t at)
MOVES(__pread_chk, pread, READS, (fd, data, size, at, room), void *data, size_t size, off_t at, size_t room)
MOVES(__pread64_chk, pread, READS, (fd, data, size, at, room), void *data, size_t size, off_t at, size_t room)
MOVES(readv, readv, READS, (fd, parts, count), const struct iovec *parts, int count)
MOVES(preadv, preadv, READS, (fd, parts, count, at), const struct iovec *parts, int count, off_t at)
MOVES(preadv64, preadv, READS, (fd, parts, count, at), const struct iovec *parts, int count, off_t at)
MOVES(write, write, WRITES, (fd, data, size), const void *data, size_t size)
MOVES(pwrite, pwrite, WRITES, (fd, data, size, at), const void *data, size_t size, off_t at)
MOVES(pwrite64, pwrite, WRITES, (fd, data, size, at), const void *data, size_t size, off_t at)
MOVES(writev, writev, WRITES, (fd, parts, count), const struct iovec *parts, int count)
MOVES(pwritev, pwritev, WRITES, (fd, parts, count, at), const struct iovec *parts, int count, off_t at)
MOVES(pwritev64, pwritev, WRITES, (fd, parts, count, at), const struct iovec *parts, int count, off_t at)
COPIES(sendfile, sendfile, (to, from, at, size), int to, int from, off_t *at, size_t size)
COPIES(sendfile64, sendfile, (to, from, at, size), int to, int from, off_t *at, size_t size)

MOVES(preadv2, preadv2, READS, (fd, parts, count, at, flags), const struct iovec *parts, int count, off_t at, int flags)
MOVES(preadv64v2, preadv2, READS, (fd, parts, count, at, flags),
      const struct iovec *parts, int count, off_t at, int flags)
MOVES(pwritev2, pwritev2, WRITES, (fd, parts, count, at, flags),
      const struct iovec *parts, int count, off_t at, int flags)
MOVES(pwritev64v2, pwritev2, WRITES, (fd, parts, count, at, flags),
      const struct iovec *parts, int count, off_t at, int flags)
COPIES(copy_file_range, copy_file_range, (from, from_at, to, to_at, size, flags),
       int from, off_t *from_at, int to, off_t *to_at, size_t size, unsigned flags)

MANAGES(off_t, lseek, lseek, (fd, offset, whence), int fd, off_t offset, int whence)
MANAGES(off_t, lseek64, lseek, (fd, offset, whence), int fd, off_t offset, int whence)
MANAGES(int, fsync, fsync, (fd), int fd)
MANAGES(int, fdatasync, fdatasync, (fd), int fd)
MANAGES(int, ftruncate, ftruncate, (fd, size), int fd, off_t size)
MANAGES(int, ftruncate64, ftruncate, (fd, size), int fd, off_t size)
MANAGES(int, posix_fallocate, posix_fallocate, (fd, at, size), int fd, off_t at, off_t size)
MANAGES(int, posix_fallocate64, posix_fallocate, (fd, at, size), int fd, off_t at, off_t size)

FORWARDER(int, close, int fd) {
  struct io_timer timer = goipm_io_begin_close(fd);
  int result = REAL(close)(fd);
  io_end_close(timer, CALL_close, fd);
  return result;
}
/* clang-format on */
