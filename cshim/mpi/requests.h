/* The requests and matched messages that the application holds, by handle. Threads share this table, since one may
   complete what another has posted. The records lie in the state file, for goipm top.

   A handle may be in it several times. Both MPIs give one handle to all sends that complete at once, and a thread may
   be given a handle again before the thread that freed it has come back from MPI.

   The table is bounded, since a program may never wait for its requests. When it is full, records are given up, and a
   flag in the header says what is then not recorded. So only these may be used without their shard's lock: a record
   that has been unlinked, and a persistent one while it is active. */
#ifndef GOIPM_REQUESTS_H
#define GOIPM_REQUESTS_H

#include "call.h"

#pragma GCC visibility push(hidden)

/* Bits of goipm_request.active. */
enum { ACTIVE = 1, CANCEL_ASKED = 2, SEEN_DONE = 4 };

enum { MOST_OPEN = GOIPM_OPEN_REQUESTS, SHARD_BITS = 6, BUCKET_BITS = 9 };

struct shard {
  _Alignas(128) bool locked;
  struct goipm_request *spare;
  uint64_t buckets[1 << BUCKET_BITS]; /* lists, linked by goipm_request.next */
};

extern struct shard shards[1 << SHARD_BITS];

void wait_for_shard(struct shard *shard);

/* For a locked shard without spares, which it unlocks for a while. Returns a free record, with its number in
   posted.request and the shard's spares behind it, or NULL. */
struct goipm_request *find_room(struct shard *shard, const struct goipm_event *event, bool persistent);

GOIPM_INLINE uint64_t key_of(uintptr_t handle, size_t width) { return width == 4 ? (uint32_t)handle : handle; }
#define KEY(handle) key_of((uintptr_t)(handle), sizeof(handle))

GOIPM_INLINE struct shard *lock_whole(struct shard *shard) {
  if (concurrent && __atomic_exchange_n(&shard->locked, true, __ATOMIC_ACQUIRE)) wait_for_shard(shard);
  return shard;
}

GOIPM_INLINE struct shard *lock_shard(uint64_t key) { return lock_whole(&shards[scatter(key) >> (64 - SHARD_BITS)]); }

GOIPM_INLINE void unlock_shard(struct shard *shard) { __atomic_store_n(&shard->locked, false, __ATOMIC_RELEASE); }

GOIPM_INLINE uint64_t *bucket_of(struct shard *shard, uint64_t key) {
  return &shard->buckets[scatter(key) >> (64 - SHARD_BITS - BUCKET_BITS) & ((1 << BUCKET_BITS) - 1)];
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

/* A request is lengthy if any poll may spend long on it, whichever request that poll asks about. */
enum { LENGTHY_BYTES = 64 << 10 };
extern uint32_t lengthy_requests;

/* For a transfer that goes on without a request, so that its end is never seen. */
GOIPM_INLINE void stay_lengthy(void) { __atomic_fetch_or(&lengthy_requests, UINT32_C(1) << 31, __ATOMIC_RELAXED); }

GOIPM_INLINE bool any_request_is_lengthy(void) { return __atomic_load_n(&lengthy_requests, __ATOMIC_RELAXED); }

struct request_kind {
  bool persistent;
  bool lengthy;
  bool exchange;       /* the receive of MPI_Isendrecv */
  bool message;        /* no request, but what MPI_Mprobe has matched */
  struct peers *group; /* held for the record, to translate the source */
};

/* Adds a record for the call of event, and gives event its number. Returns false without room. */
GOIPM_INLINE bool remember(uint64_t key, struct goipm_event *event, struct request_kind kind) {
  struct shard *shard = lock_shard(key);
  struct goipm_request *request = goipm_likely(shard->spare) ? shard->spare : find_room(shard, event, kind.persistent);
  if (goipm_likely(request)) {
    uint64_t *bucket = bucket_of(shard, key);
    shard->spare = linked(&request->next);
    request->handle = key;
    request->serial = event->end;
    request->next = *bucket;
    request->group = (uintptr_t)kind.group;
    request->width = sizeof(MPI_Request);
    request->persistent = kind.persistent;
    request->receives = kind.exchange;
    request->active = kind.persistent || kind.message ? 0 : ACTIVE;
    request->source = kind.exchange ? event->peer : kind.lengthy;
    if (goipm_unlikely(kind.exchange || kind.lengthy)) __atomic_fetch_add(&lengthy_requests, 1, __ATOMIC_RELAXED);
    copy_posting(&request->posted, event);
    request->posted.start = (uintptr_t)event; /* see still_buffered */
    event->request = request->posted.request;
    *bucket = (uintptr_t)request;
  }
  unlock_shard(shard);
  return request != NULL;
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

/* The event that posted a receive, if that is still in the thread's buffer as it was. */
GOIPM_INLINE struct goipm_event *still_buffered(struct goipm_thread *thread, const struct goipm_request *request) {
  struct goipm_event *event = (struct goipm_event *)(uintptr_t)request->posted.start;
  if (request->persistent || (uintptr_t)event - (uintptr_t)thread->events >= thread->used * sizeof *event) return NULL;
  return event->end == request->serial && event->request == request->posted.request && event->flow == GOIPM_POSTS
             ? event
             : NULL;
}

GOIPM_INLINE bool is_lengthy(const struct goipm_request *request) { return request->receives | request->source; }

GOIPM_INLINE void clear_request(struct goipm_request *request) {
  if (goipm_unlikely(is_lengthy(request))) __atomic_fetch_sub(&lengthy_requests, 1, __ATOMIC_RELAXED);
  request->width = request->active = request->receives = 0;
  request->source = 0;
}

GOIPM_INLINE void recycle(struct shard *shard, struct goipm_request *request) {
  clear_request(request);
  request->next = (uintptr_t)shard->spare;
  shard->spare = request;
}

/* Nothing is lost by that until a request is started that has no record. */
extern bool persistent_given_up;

void report_loss(enum goipm_flag loss);

void release_group(const struct goipm_request *request);

/* Moves the record of a handle that the calling thread holds out of the table, and says whether there was one. */
bool withdraw(uint64_t key, struct goipm_request *copy);

/* For a request whose end will not be seen. Its record must not be taken for that of the next with this handle. */
void lose_sight_of(uint64_t key);

#pragma GCC visibility pop

#endif
