/* The section GOIPM_SECTION_IO of the state file, shared by C and Go. record/iostate is generated from it.
   Any change of layout needs a new GOIPM_STATE_VERSION. */
#ifndef GOIPM_IO_H
#define GOIPM_IO_H

#include <stdint.h>

enum {
  GOIPM_IO_CALLS = 128,
  GOIPM_IO_ENTRIES = 2048,
  GOIPM_IO_FILES = 256,
  GOIPM_IO_LANES = 128,
  GOIPM_IO_PENDING = 16, /* in a thread's buffer */
};

enum goipm_io_use { GOIPM_IO_READS, GOIPM_IO_WRITES, GOIPM_IO_MANAGES, GOIPM_IO_USES };

/* Where the fields of a key start. The call, which is never 0, is in the lowest bits. */
enum goipm_io_key {
  GOIPM_IO_KEY_USE = 7,
  GOIPM_IO_KEY_MAIN = 9,    /* whether the main thread made the call */
  GOIPM_IO_KEY_SIZE = 10,   /* 0 for no bytes, else at most 2 to the power of this less one */
  GOIPM_IO_KEY_REGION = 16, /* as in goipm_thread */
};

/* A file's ID is one of these, or a serial number from 1 times GOIPM_IO_FILES plus its place in the table. */
enum goipm_io_file_id {
  GOIPM_IO_NO_FILE = 1, /* the call failed to open one */
  GOIPM_IO_OTHER_FILES = 2,
};

struct goipm_io_tally {
  uint64_t count;
  uint64_t bytes;
  uint64_t ticks;
};

struct goipm_io_entry {
  uint32_t key;  /* 0 while the entry is free */
  uint32_t file; /* only in a thread's buffer */
  struct goipm_io_tally tally;
};

struct goipm_io_file {
  uint32_t id;      /* 0 while the place is free */
  uint32_t partial; /* the file may have been in the table before, and those calls are among the others' */
  struct goipm_io_tally uses[GOIPM_IO_USES];
  uint8_t path[432]; /* ends at a 0 */
};

/* What one thread has counted and not yet added to the entries and files, which takes atomic operations. */
struct goipm_io_lane {
  struct goipm_io_entry pending[GOIPM_IO_PENDING];
};

struct goipm_io_state {
  struct goipm_io_lane lanes[GOIPM_IO_LANES];
  struct goipm_io_entry entries[GOIPM_IO_ENTRIES];
  struct goipm_io_tally overflow[1 << GOIPM_IO_KEY_SIZE]; /* by the low bits of the keys that found no entry */
  struct goipm_io_file files[GOIPM_IO_FILES];
  struct goipm_io_tally others[GOIPM_IO_USES]; /* of the files that have no place in the table */
  uint64_t distinct;                           /* files; a lower bound once there are others */
  uint64_t late;                     /* the window opened before the counting began, and files were opened in between */
  uint8_t names[GOIPM_IO_CALLS][16]; /* of the calls, padded with 0 */
};

#endif
