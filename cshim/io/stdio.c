/* The interposers of unformatted calls on streams. glibc's streams reach the kernel without passing the
   interposers of descriptors, so nothing counts twice. */
#include "stream.h"

#include <string.h>

#define OPENS(symbol, call, path, arguments, ...)                       \
  FORWARDER(FILE *, symbol, __VA_ARGS__) {                              \
    struct io_timer timer = io_begin_open();                            \
    FILE *stream = REAL(symbol) arguments;                              \
    goipm_io_end_open(timer, CALL_##call, path, io_descriptor(stream)); \
    return stream;                                                      \
  }

#define REOPENS(symbol)                                                         \
  FORWARDER(FILE *, symbol, const char *path, const char *mode, FILE *stream) { \
    int fd = io_forget(io_descriptor(stream));                                  \
    goipm_descriptors_go(fd, fd);                                               \
    struct io_timer timer = io_begin_open();                                    \
    stream = REAL(symbol)(path, mode, stream);                                  \
    goipm_io_end_open(timer, CALL_freopen, path, io_descriptor(stream));        \
    return stream;                                                              \
  }

/* bytes is an expression of the result and the arguments. */
#define USES(type, symbol, call, use, stream, bytes, arguments, ...) \
  FORWARDER(type, symbol, __VA_ARGS__) {                             \
    struct io_timer timer = io_begin_stream(stream);                 \
    if (!timer.file) return REAL(symbol) arguments;                  \
    type result = REAL(symbol) arguments;                            \
    io_end(timer, call, GOIPM_IO_##use, bytes);                      \
    return result;                                                   \
  }

#define MANAGES(symbol, call, arguments, ...) USES(int, symbol, CALL_##call, MANAGES, stream, 0, arguments, __VA_ARGS__)

#define READS_LINE(symbol, call, arguments, ...) \
  USES(char *, symbol, CALL_##call, READS, stream, result ? strlen(result) : 0, arguments, __VA_ARGS__, FILE *stream)

#define READS_UP_TO(symbol, call, arguments, ...) \
  USES(ssize_t, symbol, call, READS, stream, result, arguments, __VA_ARGS__, FILE *stream)

#define WRITES_TEXT(symbol, stream, added, arguments, ...) \
  USES(int, symbol, CALL_##symbol, WRITES, stream, result < 0 ? 0 : strlen(text) + (added), arguments, __VA_ARGS__)

enum { FEW = 64 }; /* bytes */

/* A call that only copies a few bytes to or from the stream's buffer takes less time than reading the clock does.
   It is counted, but not timed. */
GOIPM_INLINE bool is_instant(const FILE *stream, enum goipm_io_use use, size_t bytes) {
  ptrdiff_t room = use == GOIPM_IO_READS ? stream->_IO_read_end - stream->_IO_read_ptr
                                         : stream->_IO_write_end - stream->_IO_write_ptr;
  return bytes <= FEW && room >= (ptrdiff_t)bytes;
}

/* Like USES, for a call that is known to move the bytes that it asks for if the buffer allows. */
#define MOVES(type, symbol, call, use, stream, asked, bytes, arguments, ...) \
  FORWARDER(type, symbol, __VA_ARGS__) {                                     \
    uint32_t file = io_stream_file(stream);                                  \
    if (!file) return REAL(symbol) arguments;                                \
    if (is_instant(stream, GOIPM_IO_##use, asked)) {                         \
      goipm_io_count(file, CALL_##call, GOIPM_IO_##use, asked, 0, 0);        \
      return REAL(symbol) arguments;                                         \
    }                                                                        \
    struct io_timer timer = io_time(file);                                   \
    type result = REAL(symbol) arguments;                                    \
    io_end(timer, CALL_##call, GOIPM_IO_##use, bytes);                       \
    return result;                                                           \
  }

#define MOVES_ITEMS(symbol, call, use, arguments, ...) \
  MOVES(size_t, symbol, call, use, stream, size *count, size *result, arguments, __VA_ARGS__, FILE *stream)

#define MOVES_CHARACTER(symbol, call, use, stream, arguments, ...) \
  MOVES(int, symbol, call, use, stream, 1, result != EOF, arguments, __VA_ARGS__)

/* clang-format off */
OPENS(fopen, fopen, path, (path, mode), const char *path, const char *mode)
OPENS(fopen64, fopen, path, (path, mode), const char *path, const char *mode)
OPENS(tmpfile, tmpfile, NULL, (), void)
OPENS(tmpfile64, tmpfile, NULL, (), void)
REOPENS(freopen)
REOPENS(freopen64)

MANAGES(fflush, fflush, (stream), FILE *stream)
MANAGES(fflush_unlocked, fflush_unlocked, (stream), FILE *stream)
MANAGES(fseek, fseek, (stream, offset, whence), FILE *stream, long offset, int whence)
MANAGES(fseeko, fseeko, (stream, offset, whence), FILE *stream, off_t offset, int whence)
MANAGES(fseeko64, fseeko, (stream, offset, whence), FILE *stream, off_t offset, int whence)
MANAGES(fsetpos, fsetpos, (stream, position), FILE *stream, const void *position)
MANAGES(fsetpos64, fsetpos, (stream, position), FILE *stream, const void *position)

MOVES_ITEMS(fread, fread, READS, (data, size, count, stream), void *data, size_t size, size_t count)
MOVES_ITEMS(__fread_chk, fread, READS, (data, room, size, count, stream),
            void *data, size_t room, size_t size, size_t count)
MOVES_ITEMS(fread_unlocked, fread_unlocked, READS, (data, size, count, stream), void *data, size_t size, size_t count)
MOVES_ITEMS(__fread_unlocked_chk, fread_unlocked, READS, (data, room, size, count, stream),
            void *data, size_t room, size_t size, size_t count)
MOVES_ITEMS(fwrite, fwrite, WRITES, (data, size, count, stream), const void *data, size_t size, size_t count)
MOVES_ITEMS(fwrite_unlocked, fwrite_unlocked, WRITES, (data, size, count, stream),
            const void *data, size_t size, size_t count)

READS_LINE(fgets, fgets, (line, size, stream), char *line, int size)
READS_LINE(__fgets_chk, fgets, (line, room, size, stream), char *line, size_t room, int size)
READS_LINE(fgets_unlocked, fgets_unlocked, (line, size, stream), char *line, int size)
READS_LINE(__fgets_unlocked_chk, fgets_unlocked, (line, room, size, stream), char *line, size_t room, int size)
READS_UP_TO(getline, CALL_getline, (line, size, stream), char **line, size_t *size)
READS_UP_TO(getdelim, CALL_getdelim, (line, size, end, stream), char **line, size_t *size, int end)
/* An optimising compiler turns getline into this. */
READS_UP_TO(__getdelim, CALL_getline, (line, size, end, stream), char **line, size_t *size, int end)

WRITES_TEXT(fputs, stream, 0, (text, stream), const char *text, FILE *stream)
WRITES_TEXT(fputs_unlocked, stream, 0, (text, stream), const char *text, FILE *stream)
WRITES_TEXT(puts, stdout, 1, (text), const char *text)

MOVES_CHARACTER(fgetc, fgetc, READS, stream, (stream), FILE *stream)
MOVES_CHARACTER(getc, getc, READS, stream, (stream), FILE *stream)
MOVES_CHARACTER(_IO_getc, getc, READS, stream, (stream), FILE *stream)
MOVES_CHARACTER(getchar, getchar, READS, stdin, (), void)
MOVES_CHARACTER(fputc, fputc, WRITES, stream, (character, stream), int character, FILE *stream)
MOVES_CHARACTER(putc, putc, WRITES, stream, (character, stream), int character, FILE *stream)
MOVES_CHARACTER(_IO_putc, putc, WRITES, stream, (character, stream), int character, FILE *stream)
MOVES_CHARACTER(putchar, putchar, WRITES, stdout, (character), int character)
/* clang-format on */

FORWARDER(void, rewind, FILE *stream) {
  struct io_timer timer = io_begin_stream(stream);
  REAL(rewind)(stream);
  io_end(timer, CALL_rewind, GOIPM_IO_MANAGES, 0);
}

FORWARDER(int, fclose, FILE *stream) {
  int fd = io_descriptor(stream);
  struct io_timer timer = goipm_io_begin_close(fd);
  int result = REAL(fclose)(stream);
  io_end_close(timer, CALL_fclose, fd);
  return result;
}
