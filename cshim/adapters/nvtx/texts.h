/* The texts behind NVTX's handles of domains and of registered strings. */
#ifndef GOIPM_NVTX_TEXTS_H
#define GOIPM_NVTX_TEXTS_H

#include <stddef.h>

#include "goipm_ranges.h"

/* Returns a copy that lasts, the same for equal texts. Past the limit of memory, one text stands for all. */
const char *keep_text(const char *text);

/* Returns the text of a handle that keep_text gave, and NULL for any other value. */
const char *kept_text(const void *handle);

/* Writes the text as UTF-8, as far as it fits, and returns room; NULL for NULL. */
const char *narrow_text(const wchar_t *text, char room[GOIPM_RANGE_NAME]);

#endif
