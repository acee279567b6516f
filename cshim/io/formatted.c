/* The interposers of printf, scanf and their kin. Each ends in the form that takes a stream and a va_list. */
#include "stream.h"

#include <errno.h>
#include <stdarg.h>

/* Defines a function with variable arguments whose result is an expression of them, as the va_list values. */
#define VARIADIC(symbol, expression, ...)     \
  INTERPOSER(int, symbol, __VA_ARGS__, ...) { \
    va_list values;                           \
    va_start(values, format);                 \
    int result = expression;                  \
    va_end(values);                           \
    return result;                            \
  }

/* Defines the interposer of a form with a va_list, and counted_SYMBOL, through which the other forms reach it. */
#define PRINTS(symbol, call, begin, arguments, ...)                                               \
  static int counted_##symbol(__VA_ARGS__, enum io_call as);                                      \
  FORWARDER(int, symbol, __VA_ARGS__) { return counted_##symbol(UNWRAP arguments, CALL_##call); } \
  static int counted_##symbol(__VA_ARGS__, enum io_call as) {                                     \
    struct io_timer timer = begin;                                                                \
    int bytes = REAL(symbol) arguments;                                                           \
    io_end(timer, as, GOIPM_IO_WRITES, bytes);                                                    \
    return bytes;                                                                                 \
  }
#define UNWRAP(...) __VA_ARGS__

typedef int scanner(FILE *stream, const char *format, va_list values);

enum { AMPLE = 128 }; /* bytes; more than a number or a word */

static off_t position(FILE *stream) {
  int saved = errno;
  off_t at = ftello(stream);
  errno = saved;
  return at;
}

/* scanf does not say how much it read, and ftello is a system call. So that is used only near the buffer's end. A
   longer field that passes the end counts right unless it is longer than the whole buffer. */
static int scan(scanner *real, FILE *stream, const char *format, va_list values, enum io_call call) {
  uint32_t file = io_stream_file(stream);
  if (!file) return real(stream, format, values);

  const char *next = stream->_IO_read_ptr, *end = stream->_IO_read_end;
  bool ample = next && end - next >= AMPLE && !(stream->_flags & IO_IN_PUSHBACK);
  off_t before = ample ? 0 : position(stream);
  uint64_t start = goipm_ticks();
  int result = real(stream, format, values);
  uint64_t stop = goipm_ticks();

  int64_t bytes = stream->_IO_read_ptr - next;
  if (!ample) {
    bytes = position(stream) - before;
  } else if (bytes < 0 || stream->_IO_read_end != end) {
    bytes = (end - next) + (stream->_IO_read_ptr - stream->_IO_read_base);
  }
  goipm_io_count(file, call, GOIPM_IO_READS, bytes > 0 ? bytes : 0, start, stop);
  return result;
}

/* Defines the four forms of scanf of one edition of C. */
#define SCANS(declare, prefix)                                                                             \
  declare(int, prefix##vfscanf, FILE *stream, const char *format, va_list values) {                        \
    return scan(REAL(prefix##vfscanf), stream, format, values, CALL_vfscanf);                              \
  }                                                                                                        \
  INTERPOSER(int, prefix##vscanf, const char *format, va_list values) {                                    \
    return scan(REAL(prefix##vfscanf), stdin, format, values, CALL_vscanf);                                \
  }                                                                                                        \
  VARIADIC(prefix##fscanf, scan(REAL(prefix##vfscanf), stream, format, values, CALL_fscanf), FILE *stream, \
           const char *format)                                                                             \
  VARIADIC(prefix##scanf, scan(REAL(prefix##vfscanf), stdin, format, values, CALL_scanf), const char *format)

/* clang-format off */
PRINTS(vfprintf, vfprintf, io_begin_stream(stream), (stream, format, values),
       FILE *stream, const char *format, va_list values)
PRINTS(__vfprintf_chk, vfprintf, io_begin_stream(stream), (stream, level, format, values),
       FILE *stream, int level, const char *format, va_list values)
PRINTS(vdprintf, vdprintf, io_begin(fd), (fd, format, values), int fd, const char *format, va_list values)
PRINTS(__vdprintf_chk, vdprintf, io_begin(fd), (fd, level, format, values),
       int fd, int level, const char *format, va_list values)

VARIADIC(fprintf, counted_vfprintf(stream, format, values, CALL_fprintf), FILE *stream, const char *format)
VARIADIC(printf, counted_vfprintf(stdout, format, values, CALL_printf), const char *format)
VARIADIC(dprintf, counted_vdprintf(fd, format, values, CALL_dprintf), int fd, const char *format)
VARIADIC(__fprintf_chk, counted___vfprintf_chk(stream, level, format, values, CALL_fprintf),
         FILE *stream, int level, const char *format)
VARIADIC(__printf_chk, counted___vfprintf_chk(stdout, level, format, values, CALL_printf),
         int level, const char *format)
VARIADIC(__dprintf_chk, counted___vdprintf_chk(fd, level, format, values, CALL_dprintf),
         int fd, int level, const char *format)

SCANS(FORWARDER, )
SCANS(FORWARDER, __isoc99_)
/* Only glibc 2.38 and later have this edition, and only a program built for them calls it. */
static struct io_real real___isoc23_vfscanf = {"__isoc23_vfscanf", NULL};
SCANS(INTERPOSER, __isoc23_)
/* clang-format on */

INTERPOSER(int, vprintf, const char *format, va_list values) {
  return counted_vfprintf(stdout, format, values, CALL_vprintf);
}

INTERPOSER(int, __vprintf_chk, int level, const char *format, va_list values) {
  return counted___vfprintf_chk(stdout, level, format, values, CALL_vprintf);
}
