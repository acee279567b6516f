#include "numbers.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

enum { MOST_KEYS = 65536, BUCKET_BITS = 10 };

struct table {
  unsigned size;
  struct entry {
    struct entry *next;
    uint64_t key, value;
  } * buckets[1 << BUCKET_BITS];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table counts, notes;

static struct entry **place_in(struct table *table, uint64_t key) {
  struct entry **place = &table->buckets[scatter(key) >> (64 - BUCKET_BITS)];
  while (*place && (*place)->key != key) place = &(*place)->next;
  return place;
}

/* Returns NULL without room. */
static struct entry *find_or_add(struct table *table, uint64_t key) {
  struct entry **place = place_in(table, key);
  int saved = errno;
  if (!*place && table->size < MOST_KEYS && (*place = calloc(1, sizeof **place))) (*place)->key = key, table->size++;
  errno = saved;
  return *place;
}

uint64_t count_key(uint64_t key) {
  pthread_mutex_lock(&lock);
  struct entry *entry = find_or_add(&counts, key);
  uint64_t times = entry ? ++entry->value : 0;
  pthread_mutex_unlock(&lock);
  return times;
}

void note_handle(uintptr_t handle, uint64_t value) {
  pthread_mutex_lock(&lock);
  struct entry *entry = find_or_add(&notes, handle);
  if (entry) entry->value = value;
  pthread_mutex_unlock(&lock);
}

uint64_t note_of(uintptr_t handle, bool drop) {
  pthread_mutex_lock(&lock);
  struct entry **place = place_in(&notes, handle), *entry = *place;
  uint64_t value = entry ? entry->value : 0;
  if (entry && drop) {
    int saved = errno;
    *place = entry->next;
    notes.size--;
    free(entry);
    errno = saved;
  }
  pthread_mutex_unlock(&lock);
  return value;
}
