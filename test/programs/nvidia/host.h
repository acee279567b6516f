/* The imaginary host of the stand-ins for NVIDIA's libraries. They meet in the folder that GPUS names. */
#ifndef HOST_H
#define HOST_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { GPUS = 4, STALLS_IN_ROUND = 3 /* with the fault "stalls" */ };

/* FAULTS lists what is to go wrong, or to be unusual. */
static inline bool has_fault(const char *name) { return strstr(getenv("FAULTS") ?: "", name) != NULL; }

static inline uint64_t nanos_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

/* Adds a line to a file of the folder. */
static inline void note(const char *name, long value) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s", getenv("GPUS"), name);
  FILE *file = fopen(path, "a");
  if (!file) abort();
  fprintf(file, "%ld\n", value);
  fclose(file);
}

/* Returns how many values the file has, up to most. */
static inline unsigned notes(const char *name, long *values, unsigned most) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s", getenv("GPUS"), name);
  FILE *file = fopen(path, "r");
  unsigned count = 0;
  while (file && count < most && fscanf(file, "%ld", &values[count]) == 1) count++;
  if (file) fclose(file);
  return count;
}

/* The file with the processes that have a context on a GPU. */
static inline const char *users_of(int gpu) { return (const char *[]){"users0", "users1", "users2", "users3"}[gpu]; }

#endif
