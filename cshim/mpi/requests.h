/* The requests and matched messages that the application holds, by handle. Threads share this table, since one may
   complete what another has posted. The records lie in the state file, for goipm top.

   A handle may be in it several times. Both MPIs give one handle to all sends that complete at once, and a thread may
   be given a handle again before the thread that freed it has come back from MPI. */
#ifndef GOIPM_REQUESTS_H
#define GOIPM_REQUESTS_H

#include "call.h"

#pragma GCC visibility push(hidden)

/* Bits of goipm_request.active. */
enum { ACTIVE = 1, CANCEL_ASKED = 2 };

enum { SHARD_BITS = 6, BUCKET_BITS = 8 };

struct shard {
  _Alignas(128) bool locked;
  struct goipm_request *spare;
  uint64_t buckets[1 << BUCKET_BITS]; /* lists, linked by goipm_request.next */
};

extern struct shard shards[1 << SHARD_BITS];

void wait_for_shard(struct shard *shard);

/* A record that has never been used, with its number in posted.request; NULL without memory. */
struct goipm_request *fresh_request(void);

GOIPM_INLINE uint64_t key_of(uintptr_t handle, size_t width) { return width == 4 ? (uint32_t)handle : handle; }
#define KEY(handle) key_of((uintptr_t)(handle), sizeof(handle))

GOIPM_INLINE struct shard *lock_shard(uint64_t key) {
  struct shard *shard = &shards[scatter(key) >> (64 - SHARD_BITS)];
  if (concurrent && __atomic_exchange_n(&shard->locked, true, __ATOMIC_ACQUIRE)) wait_for_shard(shard);
  return shard;
}

GOIPM_INLINE void unlock_shard(struct shard *shard) { __atomic_store_n(&shard->locked, false, __ATOMIC_RELEASE); }

GOIPM_INLINE uint64_t *bucket_of(struct shard *shard, uint64_t key) {
  return &shard->buckets[(uint8_t)(scatter(key) >> (64 - SHARD_BITS - BUCKET_BITS))];
}

GOIPM_INLINE struct goipm_request *linked(const uint64_t *link) { return (struct goipm_request *)(uintptr_t)*link; }

/* All but the times and the number. A wide load of bytes that have just been stored one by one would stall. */
GOIPM_INLINE void copy_posting(struct goipm_event *to, const volatile struct goipm_event *from) {
  to->site = from->site;
  to->bytes = from->bytes;
  to->call = from->call;
  to->region = from->region;
  to->flow = from->flow;
  to->op = from->op;
  to->datatype = from->datatype;
  to->peer = from->peer;
  to->tag = from->tag;
  to->comm = from->comm;
}

/* Adds a record for the call of event, and gives event its number. Returns NULL without memory. The record is the
   caller's to fill in further, since no other thread has the handle yet. */
GOIPM_INLINE struct goipm_request *remember(uint64_t key, struct goipm_event *event) {
  struct shard *shard = lock_shard(key);
  struct goipm_request *request = goipm_likely(shard->spare) ? shard->spare : fresh_request();
  if (goipm_likely(request)) {
    uint64_t *bucket = bucket_of(shard, key);
    shard->spare = linked(&request->next);
    request->handle = key;
    request->serial = event->end;
    request->next = *bucket;
    request->group = 0;
    request->width = sizeof(MPI_Request);
    request->persistent = request->receives = 0;
    request->active = ACTIVE;
    copy_posting(&request->posted, event);
    event->request = request->posted.request;
    *bucket = (uintptr_t)request;
  }
  unlock_shard(shard);
  return request;
}

/* The link to the newest record that was made before the tick `before`, or else to the oldest; NULL if there is none.
 */
GOIPM_INLINE uint64_t *find_link(struct shard *shard, uint64_t key, uint64_t before) {
  uint64_t *found = NULL;
  for (uint64_t *link = bucket_of(shard, key); *link; link = &linked(link)->next) {
    if (linked(link)->handle != key) continue;
    found = link;
    if (linked(link)->serial <= before) break;
  }
  return found;
}

GOIPM_INLINE void recycle(struct shard *shard, struct goipm_request *request) {
  request->width = request->active = 0;
  request->next = (uintptr_t)shard->spare;
  shard->spare = request;
}

/* The record of a handle that the calling thread holds, or NULL. */
struct goipm_request *recall(uint64_t key);

/* Moves that record out of the table, and says whether there was one. */
bool withdraw(uint64_t key, struct goipm_request *copy);

#pragma GCC visibility pop

#endif
