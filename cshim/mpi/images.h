/* Which executable or library an address of code lies in, found without any lock of the dynamic linker. */
#ifndef GOIPM_IMAGES_H
#define GOIPM_IMAGES_H

#include "goipm.h"

#pragma GCC visibility push(hidden)

enum owner { OF_PROGRAM, OF_LIBC, OF_PROFILER };

struct image {
  uintptr_t start, end; /* of the mapping of code */
  uintptr_t header;     /* the ELF header; 0 for code that has none, such as a JIT compiler's */
  uint64_t digest;      /* of what follows the header, to tell when another file has taken this place */
  uintptr_t table;      /* .eh_frame_hdr, or 0 */
  enum owner owner;
};

/* NULL if it cannot be told. The first question about each image takes several system calls. */
const struct image *image_at(uintptr_t address);

/* Whether all the bytes can be read, found out without a fault. */
bool all_readable(uintptr_t start, size_t size);

#pragma GCC visibility pop

#endif
