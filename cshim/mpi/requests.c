#include "requests.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>

#include "peers.h"

enum {
  /* A search for room goes through all records, so it must give a fixed part of them for its cost to stay constant. */
  SLACK = MOST_OPEN / 8,
  RECORDS = MOST_OPEN + SLACK,
  SAMPLE_STRIDE = 256,
  FIRST_SECTION = 168,
};

struct shard shards[1 << SHARD_BITS];
uint32_t lengthy_requests;

/* The records that no shard has. Its lock is taken before a shard's. */
static struct {
  pthread_mutex_t lock;
  struct goipm_request *unused, *end; /* of the newest section */
  uint32_t made;
  uint64_t returned; /* a list */
  uint32_t refusals; /* until the next search for room */
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

void wait_for_shard(struct shard *shard) {
  enum { SPINS = 200 };
  for (int tries = 0;
       __atomic_load_n(&shard->locked, __ATOMIC_RELAXED) || __atomic_exchange_n(&shard->locked, true, __ATOMIC_ACQUIRE);
       tries++)
    if (tries > SPINS) sched_yield(); /* the holder may want this core */
}

bool persistent_given_up;

void report_loss(enum goipm_flag loss) {
  struct goipm_header *header = goipm_header;
  if (header && !(__atomic_load_n(&header->flags, __ATOMIC_RELAXED) & loss))
    __atomic_fetch_or(&header->flags, loss, __ATOMIC_RELAXED);
}

/* What goes unrecorded if the end of this transfer is not seen. */
static enum goipm_flag loss_at_end(const struct goipm_event *posted) {
  if (posted->flow == GOIPM_AWAITS_RECEIVE) return GOIPM_FLAG_LOST_MATCHES;
  return posted->flow == GOIPM_POSTS ? GOIPM_FLAG_LOST_RECEIVES : GOIPM_FLAG_LOST_SENDS;
}

static void give_up(const struct goipm_event *posted, bool persistent) {
  if (persistent) {
    __atomic_store_n(&persistent_given_up, true, __ATOMIC_RELAXED);
  } else {
    report_loss(loss_at_end(posted));
  }
}

static void return_to_pool(struct goipm_request *request) {
  clear_request(request);
  request->next = pool.returned;
  pool.returned = (uintptr_t)request;
}

static uint32_t return_spares(void) {
  uint32_t count = 0;
  for (struct shard *shard = shards; shard < shards + (1 << SHARD_BITS); shard++) {
    struct goipm_request *spare = lock_whole(shard)->spare;
    shard->spare = NULL;
    unlock_shard(shard);
    for (struct goipm_request *next; spare; spare = next, count++) {
      next = linked(&spare->next);
      return_to_pool(spare);
    }
  }
  return count;
}

/* Records are given up from the lowest worth on: first those whose bytes are already counted, and the oldest first.
   A thread may be using an active persistent one without the lock. */
static const uint64_t holds_bytes = UINT64_C(1) << 63, indispensable = UINT64_MAX;

static uint64_t worth(const struct goipm_request *request) {
  uint64_t used = request->serial;
  if (!request->persistent) return loss_at_end(&request->posted) == GOIPM_FLAG_LOST_SENDS ? used : used | holds_bytes;
  if (__atomic_load_n(&request->active, __ATOMIC_ACQUIRE)) return indispensable;
  return (request->posted.end > used ? request->posted.end : used) | holds_bytes;
}

/* The worth up to which records go, judged by a sample: three quarters of the sends if that gives enough room, and
   else half of all. */
static uint64_t low_worth(void) {
  enum { SAMPLES = RECORDS / SAMPLE_STRIDE };
  uint64_t sorted[SAMPLES];
  uint32_t seen = 0, count = 0, sends = 0;
  for (struct shard *shard = shards; shard < shards + (1 << SHARD_BITS); shard++) {
    lock_whole(shard);
    for (uint64_t *bucket = shard->buckets; bucket < shard->buckets + (1 << BUCKET_BITS); bucket++) {
      for (uint64_t *link = bucket; *link; link = &linked(link)->next) {
        if (seen++ % SAMPLE_STRIDE || count == SAMPLES) continue;
        uint64_t value = worth(linked(link));
        if (value == indispensable) continue;
        uint32_t place = count++;
        for (; place > 0 && sorted[place - 1] > value; place--) sorted[place] = sorted[place - 1];
        sorted[place] = value;
        sends += value < holds_bytes;
      }
    }
    unlock_shard(shard);
  }
  return count ? sorted[sends * SAMPLE_STRIDE >= SLACK / 2 ? sends * 3 / 4 : count / 2] : 0;
}

/* Returns how many records it has given up. */
static uint32_t give_up_least_worth(void) {
  uint64_t low = low_worth(), taken = 0;
  uint32_t count = 0;
  for (struct shard *shard = shards; shard < shards + (1 << SHARD_BITS); shard++) {
    lock_whole(shard);
    for (uint64_t *bucket = shard->buckets; bucket < shard->buckets + (1 << BUCKET_BITS); bucket++) {
      for (uint64_t *link = bucket; *link;) {
        struct goipm_request *request = linked(link);
        if (worth(request) > low) {
          link = &request->next;
          continue;
        }
        *link = request->next;
        request->next = taken;
        taken = (uintptr_t)request;
        count++;
      }
    }
    unlock_shard(shard);
  }
  while (taken) {
    struct goipm_request *request = linked(&taken);
    taken = request->next;
    give_up(&request->posted, request->persistent);
    release_group(request);
    return_to_pool(request);
  }
  return count;
}

static bool add_section(void) {
  uint32_t more = pool.made + FIRST_SECTION < RECORDS - pool.made ? pool.made + FIRST_SECTION : RECORDS - pool.made;
  struct goipm_request *first = more ? goipm_state_add(GOIPM_SECTION_REQUESTS, 0, more * sizeof *first) : NULL;
  if (first) pool.unused = first, pool.end = first + more;
  return first != NULL;
}

static struct goipm_request *from_pool(void) {
  if (!pool.returned && pool.unused == pool.end) {
    if (pool.refusals) return pool.refusals--, NULL;
    if (!add_section()) {
      uint32_t found = return_spares();
      if (found < SLACK && pool.made == RECORDS) found += give_up_least_worth();
      if (found < SLACK / 4) pool.refusals = SLACK;
    }
  }
  struct goipm_request *request = linked(&pool.returned);
  if (request) {
    pool.returned = request->next;
  } else if (pool.unused != pool.end) {
    request = pool.unused++;
    request->posted.request = ++pool.made;
  }
  return request;
}

struct goipm_request *find_room(struct shard *shard, const struct goipm_event *event, bool persistent) {
  int saved = errno;
  unlock_shard(shard);
  pthread_mutex_lock(&pool.lock);
  struct goipm_request *request = from_pool();
  pthread_mutex_unlock(&pool.lock);
  lock_whole(shard);
  if (request) {
    request->next = (uintptr_t)shard->spare;
  } else {
    give_up(event, persistent);
  }
  errno = saved;
  return request;
}

void release_group(const struct goipm_request *request) {
  if (request->group) peers_release((struct peers *)(uintptr_t)request->group);
}

static void take_out(struct shard *shard, uint64_t *link, struct goipm_request *copy) {
  struct goipm_request *request = linked(link);
  *copy = *request;
  *link = request->next;
  recycle(shard, request);
}

bool withdraw(uint64_t key, struct goipm_request *copy) {
  struct shard *shard = lock_shard(key);
  uint64_t *link = find_link(shard, key, UINT64_MAX);
  if (link) take_out(shard, link, copy);
  unlock_shard(shard);
  return link != NULL;
}

void lose_sight_of(uint64_t key) {
  struct goipm_request copy = {0};
  struct shard *shard = lock_shard(key);
  uint64_t *link = find_link(shard, key, UINT64_MAX);
  if (link && linked(link)->active) report_loss(loss_at_end(&linked(link)->posted));
  if (link && linked(link)->persistent) {
    linked(link)->active = 0;
  } else if (link) {
    take_out(shard, link, &copy);
  }
  unlock_shard(shard);
  release_group(&copy);
}
