#include "requests.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>

struct shard shards[1 << SHARD_BITS];

void wait_for_shard(struct shard *shard) {
  enum { SPINS = 200 };
  for (int tries = 0;
       __atomic_load_n(&shard->locked, __ATOMIC_RELAXED) || __atomic_exchange_n(&shard->locked, true, __ATOMIC_ACQUIRE);
       tries++)
    if (tries > SPINS) sched_yield(); /* the holder may want this core */
}

struct goipm_request *fresh_request(void) {
  enum { FIRST_SECTION = 168 };
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static struct goipm_request *next;
  static uint32_t left, made;
  int saved = errno;
  pthread_mutex_lock(&lock);
  if (left == 0) {
    uint32_t more = made + FIRST_SECTION;
    if ((next = goipm_state_add(GOIPM_SECTION_REQUESTS, 0, more * sizeof *next))) left = more;
  }
  struct goipm_request *request = left ? next++ : NULL;
  if (request) {
    left--;
    request->posted.request = ++made;
  }
  pthread_mutex_unlock(&lock);
  errno = saved;
  return request;
}

struct goipm_request *recall(uint64_t key) {
  struct shard *shard = lock_shard(key);
  uint64_t *link = find_link(shard, key, UINT64_MAX);
  struct goipm_request *request = link ? linked(link) : NULL;
  unlock_shard(shard);
  return request;
}

bool withdraw(uint64_t key, struct goipm_request *copy) {
  struct shard *shard = lock_shard(key);
  uint64_t *link = find_link(shard, key, UINT64_MAX);
  if (link) {
    struct goipm_request *request = linked(link);
    *copy = *request;
    *link = request->next;
    recycle(shard, request);
  }
  unlock_shard(shard);
  return link != NULL;
}
