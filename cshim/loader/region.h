#ifndef GOIPM_REGION_H
#define GOIPM_REGION_H

#include "goipm.h"
#include "goipm_borders.h"

enum { GOIPM_LONGEST_NAME = 255 };

/* Printable text without trailing blanks. It needs no zero at its end. */
struct goipm_name {
  const char *text;
  size_t length;
  uint64_t hash;
};

/* goipm_region for a name that is known to be one (region.c). */
void goipm_pass_border(int level, const struct goipm_name *name);

/* ---- region_name.c ---- */

uint64_t goipm_hash_name(const char *name, size_t length);

/* Parts of loaded objects that a thread has found names in, and that stay readable until one is unloaded. */
struct goipm_constants {
  uint64_t unloads;
  uint32_t next, next_other;
  struct {
    uintptr_t start, size;
  } parts[8];
  uintptr_t others[64]; /* pages that were found to be in no such part */
};

/* Returns the length of a name without trailing blanks, or 0 if it is none. name may be any value; at most limit bytes
   of it are read. constants may be NULL. */
size_t goipm_read_name(const char *name, size_t limit, const struct goipm_constants *constants, uint64_t *hash);

/* Copies what goipm_read_name has measured, and ends it with a zero. */
void goipm_copy_name(char *copy, const char *name, size_t length);

/* Spares later readings of the name their system call, if it is a constant. This takes the dynamic linker's lock,
   which a child that is forked meanwhile never gets, so a page is searched for only once. */
void goipm_note_constant(struct goipm_constants *constants, const char *name);

/* Changes around each dlclose. It stays 0 in a build that does not see those, where only the executable is trusted. */
extern uint64_t goipm_unloads;

#endif
