/* The symbols that the linker found for libgoipm.a. mk/static.sh generates the table. */
#ifndef GOIPM_LINKED_H
#define GOIPM_LINKED_H

#include <stddef.h>

struct goipm_linked {
  const char *name;
  void *real; /* NULL if the link had no definition; it may be ours if only a shared library had one */
  void *ours; /* the wrapper, or NULL */
};

/* Sorted by name. A part's name is that of its file, such as core.so, and real is what it exports. */
extern const struct goipm_linked goipm_linked_symbols[];
extern const size_t goipm_linked_count;

#endif
