/* Calls that are not counted, but after which a descriptor's number stands for something else. Those that make
   descriptors are here since one may have been closed unseen, by a bare system call. */
#include "io.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "stream.h"

#define MAKES_ONE(symbol, arguments, ...) \
  FORWARDER(int, symbol, __VA_ARGS__) { return io_forget(REAL(symbol) arguments); }

#define REPLACES(symbol, arguments, ...)      \
  FORWARDER(int, symbol, __VA_ARGS__) {       \
    goipm_descriptors_go(to, to);             \
    return io_forget(REAL(symbol) arguments); \
  }

#define MAKES_TWO(symbol, arguments, ...)                    \
  FORWARDER(int, symbol, __VA_ARGS__) {                      \
    int result = REAL(symbol) arguments;                     \
    if (result == 0) io_forget(ends[0]), io_forget(ends[1]); \
    return result;                                           \
  }

/* clang-format off */
MAKES_ONE(dup, (fd), int fd)
REPLACES(dup2, (fd, to), int fd, int to)
REPLACES(dup3, (fd, to, flags), int fd, int to, int flags)
MAKES_ONE(socket, (domain, type, protocol), int domain, int type, int protocol)
MAKES_ONE(accept, (fd, address, size), int fd, void *address, void *size)
MAKES_ONE(accept4, (fd, address, size, flags), int fd, void *address, void *size, int flags)
MAKES_ONE(eventfd, (count, flags), unsigned count, int flags)
MAKES_TWO(pipe, (ends), int *ends)
MAKES_TWO(pipe2, (ends, flags), int *ends, int flags)
MAKES_TWO(socketpair, (domain, type, protocol, ends), int domain, int type, int protocol, int *ends)
/* clang-format on */

FORWARDER(int, pclose, FILE *stream) {
  io_forget(io_descriptor(stream));
  return REAL(pclose)(stream);
}

static void before_closing(unsigned first, unsigned last) {
  goipm_descriptors_go(first, last);
  goipm_io_forget_range(first, last);
}

FORWARDER(int, close_range, unsigned first, unsigned last, int flags) {
  before_closing(first, last);
  return REAL(close_range)(first, last, flags);
}

FORWARDER(void, closefrom, int first) {
  before_closing(first < 0 ? 0 : first, UINT_MAX);
  REAL(closefrom)(first);
}
