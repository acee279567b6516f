#include "completions.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "failures.h"
#include "transfers.h"

/* The room for a long array is given back once so many of its requests are done in one call. */
enum { KEPT_ROOM = 16384 };

static void give_room_back(struct caches *caches) {
  int saved = errno;
  free(caches->statuses);
  caches->statuses = NULL;
  caches->room = 0;
  errno = saved;
}

static bool grow(struct caches *caches, size_t count) {
  enum { LINE = 64 }; /* handles are copied faster to the start of a cache line */
  int saved = errno;
  size_t room = 2 * count + GOIPM_AWAITED < GOIPM_WAITED_REQUESTS ? 2 * count + GOIPM_AWAITED : GOIPM_WAITED_REQUESTS;
  free(caches->statuses);
  caches->statuses = calloc(1, room * (sizeof(MPI_Status) + sizeof(MPI_Request)) + LINE);
  caches->many = caches->statuses ? (MPI_Request *)(((uintptr_t)(caches->statuses + room) + LINE) / LINE * LINE) : NULL;
  caches->room = caches->statuses ? room : 0;
  errno = saved;
  return caches->room != 0;
}

bool make_room_for(struct caches *caches, size_t count, const MPI_Request *requests) {
  if (count <= GOIPM_WAITED_REQUESTS && grow(caches, count)) return true;
  for (size_t i = 0; i < count; i++)
    if (requests[i] != MPI_REQUEST_NULL) lose_sight_of(KEY(requests[i]));
  return false;
}

/* The oldest version of memcpy, which is the one that we get, uses none of a newer processor's instructions. For more
   than a piece, memmove takes a string instruction that is slow to start. */
MPI_Request *keep_many(struct goipm_thread *thread, size_t count, const MPI_Request *requests) {
  enum { PIECE = 2048 / sizeof *requests };
  void *(*volatile move)(void *, const void *, size_t) = memmove; /* or the compiler makes it a memcpy */
  MPI_Request *many = caches_of(thread)->many;
  move(thread->awaited, requests, GOIPM_AWAITED * sizeof *requests);
  for (size_t i = 0; i < count; i += PIECE)
    move(many + i, requests + i, (count - i < PIECE ? count - i : PIECE) * sizeof *requests);
  return many;
}

/* Adds a completed request to what the call waited for. Receives say the most, and hide the rest. */
GOIPM_INLINE void awaited(struct goipm_event *call, enum goipm_flow flow, const struct goipm_event *request) {
  if (call->flow == flow) {
    call->bytes += request->bytes;
    if (call->peer != request->peer) call->peer = GOIPM_MANY_PEERS;
  } else if (call->flow != GOIPM_AWAITS_RECEIVE && (flow != GOIPM_AWAITS_SEND || call->flow == GOIPM_NO_FLOW)) {
    call->flow = flow;
    call->bytes = request->bytes;
    call->peer = request->peer;
    call->comm = request->comm;
  }
}

static bool was_cancelled(const MPI_Status *status) {
  int cancelled = 0;
  return mpi.Test_cancelled(status, &cancelled) == MPI_SUCCESS && cancelled;
}

/* MPICH leaves the status of MPI_Isendrecv empty, or as it was. */
static void exchange_arrived(struct goipm_event *event, struct peers *peers, const MPI_Status *status) {
#ifdef OPEN_MPI
  bool trusted = status->MPI_SOURCE >= 0;
#else
  bool trusted = status->MPI_SOURCE >= 0 && bytes_in(status) != 0 && bytes_in(status) <= event->bytes &&
                 (event->peer == GOIPM_ANY_PEER || event->peer == world_rank(peers, status->MPI_SOURCE)) &&
                 (event->tag < 0 || event->tag == status->MPI_TAG);
#endif
  static bool warned;
  if (trusted) {
    arrived(event, GOIPM_RECEIVES, peers, status);
  } else if (event->bytes && !__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED)) {
    goipm_warn("this MPI does not tell what MPI_Isendrecv received, so its bytes received are an upper bound");
  }
}

/* status is NULL if the request has failed. */
GOIPM_INLINE void settle(struct call *call, const struct goipm_request *request, const MPI_Status *status) {
  const struct goipm_event *posted = &request->posted;
  if (goipm_unlikely(!status)) return;
  if (goipm_unlikely(request->active & CANCEL_ASKED) && was_cancelled(status)) {
    call_add(call, posted, GOIPM_CANCELS);
  } else if (posted->flow != GOIPM_POSTS) {
    if (posted->flow == GOIPM_SENDS) awaited(call->event, GOIPM_AWAITS_SEND, posted);
    if (posted->flow == GOIPM_CONTRIBUTES) awaited(call->event, GOIPM_AWAITS_COLLECTIVE, posted);
    if (tracing) call_add(call, posted, GOIPM_COMPLETES);
  } else if (goipm_unlikely(posted->peer == GOIPM_NO_PEER)) {
    struct goipm_event *read = call_add(call, posted, GOIPM_SETTLES);
    read->flow = GOIPM_READS_FILE;
    read->bytes = bytes_in(status);
  } else {
    struct goipm_event *receive = in_order || request->receives ? NULL : still_buffered(call->thread, request);
    if (!receive) receive = call_add(call, posted, GOIPM_SETTLES);
    struct peers *peers = (struct peers *)(uintptr_t)request->group;
    receive->flow = GOIPM_RECEIVES;
    if (goipm_unlikely(request->receives)) {
      exchange_arrived(receive, peers, status);
    } else if (goipm_likely(!posted->bytes)) {
      arrived(receive, GOIPM_RECEIVES, peers, status);
    }
    awaited(call->event, GOIPM_AWAITS_RECEIVE, receive);
  }
}

GOIPM_INLINE void complete_one(struct call *call, MPI_Request handle, const MPI_Status *status) {
  if (handle == MPI_REQUEST_NULL) return;
  struct shard *shard = lock_shard(KEY(handle));
  uint64_t *link = find_link(shard, KEY(handle), call->event->start);
  if (goipm_unlikely(!link)) {
    unlock_shard(shard);
    return;
  }
  struct goipm_request *request = linked(link);
  bool persistent = request->persistent, active = request->active;
  if (!persistent) *link = request->next;
  unlock_shard(shard); /* settling may drain, or call MPI */
  if (active) settle(call, request, status);
  if (persistent) {
    if (active) __atomic_store_n(&request->active, 0, __ATOMIC_RELEASE);
    return;
  }
  if (goipm_unlikely(request->group)) release_group(request);
  recycle(lock_shard(KEY(handle)), request);
  unlock_shard(shard);
}

struct call_events complete(struct goipm_thread *thread, uint32_t count, const int *places,
                            const MPI_Status *statuses) {
  struct call call = {.thread = thread, .event = &thread->events[thread->used], .events = 1};
  const MPI_Request *handles = caches_of(thread)->handles;
  for (uint32_t i = 0, waits = thread->waits; i < count; i++) {
    uint32_t place = places ? (uint32_t)places[i] : i;
    if (place < waits) complete_one(&call, handles[place], &statuses[i]);
  }
  if (goipm_unlikely(count > KEPT_ROOM)) give_room_back(caches_of(thread));
  return (struct call_events){call.event, call.events};
}

struct call_events settle_after_error(struct goipm_thread *thread, int error, const MPI_Request *requests,
                                      const int *count, const int *places, const MPI_Status *statuses) {
  struct call call = {.thread = thread, .event = &thread->events[thread->used], .events = 1};
  MPI_Request *handles = caches_of(thread)->handles;
  uint32_t waits = thread->waits;
  int class = class_of(error);
  /* Open MPI gives a handler the error of the request, and not MPI_ERR_IN_STATUS. */
  if (statuses && waits && (class == MPI_ERR_IN_STATUS || class == MPI_ERR_TRUNCATE)) {
    for (uint32_t i = 0; i < (count ? (uint32_t)*count : waits) && i < waits; i++) {
      uint32_t place = places ? (uint32_t)places[i] : i;
      if (place >= waits || handles[place] == MPI_REQUEST_NULL) continue;
      int own = statuses[i].MPI_ERROR;
      if (own != MPI_SUCCESS && !note_truncation(own)) continue;
      complete_one(&call, handles[place], own == MPI_SUCCESS ? &statuses[i] : NULL);
      handles[place] = MPI_REQUEST_NULL;
    }
  } else if (waits == 1 && class == MPI_ERR_TRUNCATE) { /* a persistent request has ended too, yet keeps its handle */
    complete_one(&call, handles[0], NULL);
    handles[0] = MPI_REQUEST_NULL;
  }
  for (uint32_t i = 0; i < waits; i++)
    if (requests[i] == MPI_REQUEST_NULL) complete_one(&call, handles[i], NULL);
  return (struct call_events){call.event, call.events};
}

void looked_at(struct call *call, MPI_Request handle, int done, const MPI_Status *status) {
  if (!done) {
    call->event->flow = GOIPM_FINDS_NOTHING;
    return;
  }
  struct goipm_request copy;
  struct shard *shard = lock_shard(KEY(handle));
  uint64_t *link = find_link(shard, KEY(handle), UINT64_MAX);
  bool active = link && linked(link)->active, receives = active && linked(link)->posted.flow == GOIPM_POSTS;
  if (active) {
    copy = *linked(link);
    linked(link)->active |= SEEN_DONE;
  }
  if (receives) {
    linked(link)->active = 0;
    if (copy.group) peers_hold((struct peers *)(uintptr_t)copy.group);
  }
  unlock_shard(shard);
  if (receives) {
    settle(call, &copy, status);
    release_group(&copy);
  } else if (active && tracing && !(copy.active & (CANCEL_ASKED | SEEN_DONE))) {
    call_add(call, &copy.posted, GOIPM_COMPLETES);
  }
}

void looked_at_some(struct call *call, int count, const int *places, const MPI_Status *statuses) {
  if (count == 0) call->event->flow = GOIPM_FINDS_NOTHING;
  const MPI_Request *handles = caches_of(call->thread)->handles;
  uint32_t waits = call->thread->waits;
  for (int i = 0; i < count && waits; i++) {
    uint32_t place = places ? places[i] : i;
    if (place < waits && handles[place] != MPI_REQUEST_NULL) looked_at(call, handles[place], true, &statuses[i]);
  }
}

/* From now on the request counts as posted by this call. Returns NULL if it moves nothing. */
static const struct goipm_event *activate(const struct goipm_event *start, MPI_Request handle) {
  struct shard *shard = lock_shard(KEY(handle));
  uint64_t *link = find_link(shard, KEY(handle), UINT64_MAX), *bucket = bucket_of(shard, KEY(handle));
  struct goipm_request *request = link && linked(link)->persistent ? linked(link) : NULL;
  if (request) {
    /* To the front, or each start would pass all the sends in this bucket that were never waited for. */
    *link = request->next;
    request->next = *bucket;
    *bucket = (uintptr_t)request;
    request->active = ACTIVE;
    request->posted.start = start->start;
    request->posted.end = start->end;
    request->posted.site = start->site;
    request->posted.call = start->call;
    request->posted.region = start->region;
  }
  unlock_shard(shard);
  if (!request && __atomic_load_n(&persistent_given_up, __ATOMIC_RELAXED)) report_loss(GOIPM_FLAG_LOST_STARTS);
  return request ? &request->posted : NULL;
}

void started(struct call *call, const MPI_Request *request) {
  const struct goipm_event *posted = activate(call->event, *request);
  if (posted) *call->event = *posted;
}

void started_all(struct call *call, int count, const MPI_Request *requests) {
  for (int i = 0; i < count; i++) {
    const struct goipm_event *posted = activate(call->event, requests[i]);
    if (posted) call_add(call, posted, GOIPM_PART);
  }
}

void cancels(struct call *call, const MPI_Request *handle) {
  if (!handle) return;
  /* Under the lock, since another thread may be waiting for this very request. */
  struct shard *shard = lock_shard(KEY(*handle));
  uint64_t *link = find_link(shard, KEY(*handle), UINT64_MAX);
  if (link && linked(link)->active) {
    linked(link)->active |= CANCEL_ASKED;
    call->event->request = linked(link)->posted.request;
  }
  unlock_shard(shard);
}

void frees_request(struct call *call, const MPI_Request *handle) {
  struct goipm_request request;
  if (!handle || !withdraw(KEY(*handle), &request)) return;
  call->event->request = request.posted.request;
  if (request.active && is_lengthy(&request)) stay_lengthy();
  release_group(&request);
}
