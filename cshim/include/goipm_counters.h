/* A thread's counters, as the probe and modules/counters share them. record/readings is generated from it. */
#ifndef GOIPM_COUNTERS_H
#define GOIPM_COUNTERS_H

#include <stddef.h>
#include <stdint.h>

enum {
  GOIPM_COUNTER_GROUPS = 16,
  GOIPM_COUNTER_WORDS = 2000, /* of waiting readings: with the rest, four pages */
};

/* A reading is these words, then what read() gives for each group, then the process's context switches. */
enum goipm_reading_word {
  GOIPM_READING_BEGIN, /* ticks */
  GOIPM_READING_END,
  GOIPM_READING_OTHER, /* the thread's ticks in MPI and in the core so far */
  GOIPM_READING_KIND,
  GOIPM_READING_HEAD, /* the number of these */
};

enum goipm_reading_kind {
  GOIPM_READING_OWN,     /* the thread took it, and so its counts include the cost */
  GOIPM_READING_FOREIGN, /* another thread took it */
  GOIPM_READING_FAILED,  /* it has only its head */
};

struct goipm_counter_group {
  uint64_t id; /* the kernel's; a descriptor with another has been replaced by the application */
  int32_t fd;
  uint32_t words;
};

/* The section GOIPM_SECTION_COUNTERS whose index is the thread's slot. */
struct goipm_counters {
  uint32_t busy;     /* a lock on all the rest, which the probe never waits for */
  uint32_t width;    /* words in a reading; 0 while the thread is not counted */
  uint32_t used;     /* words that wait. The first reading has been accounted for, and the next counts from it. */
  uint32_t region;   /* of the waiting readings */
  uint32_t groups;   /* that are open */
  uint32_t switches; /* whether this thread reads the context switches */
  uint64_t period;   /* the probe earns one reading in so many ticks */
  uint64_t spent;    /* the tick up to which it has spent its earnings */
  struct goipm_counter_group group[GOIPM_COUNTER_GROUPS];
  uint64_t words[GOIPM_COUNTER_WORDS];
};

/* Called before the core starts (prepare.c). May change errno. */
void goipm_counters_prepare(void);

/* Fills in a perf_event_attr from libpfm4's name for an event (pfm.c). Returns NULL, or else why not: "" if the
   library knows no such name. */
__attribute__((visibility("default"))) const char *goipm_encode_event(const char *name, void *attr);

#endif
