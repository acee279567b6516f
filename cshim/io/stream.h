/* Streams, seen through the fields of FILE that are part of glibc's ABI: its own inline functions use them. */
#ifndef GOIPM_IO_STREAM_H
#define GOIPM_IO_STREAM_H

#include "io.h"

#include <stdio.h>

enum { IO_IN_PUSHBACK = 0x100, IO_HAS_DESCRIPTOR = 0x2000 }; /* of FILE's _flags */

/* fileno, without its change of errno. Negative for a stream in memory. */
GOIPM_INLINE int io_descriptor(const FILE *stream) {
  return stream && stream->_flags & IO_HAS_DESCRIPTOR ? stream->_fileno : -1;
}

GOIPM_INLINE uint32_t io_stream_file(const FILE *stream) { return io_state() ? io_file(io_descriptor(stream)) : 0; }

GOIPM_INLINE struct io_timer io_begin_stream(const FILE *stream) { return io_time(io_stream_file(stream)); }

#endif
