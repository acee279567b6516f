/* What point-to-point, one-sided and file calls have moved. These run after the call has succeeded. */
#ifndef GOIPM_TRANSFERS_H
#define GOIPM_TRANSFERS_H

#include "datatypes.h"
#include "peers.h"
#include "requests.h"

#pragma GCC visibility push(hidden)

GOIPM_INLINE void with_peer(struct call *call, enum goipm_flow flow, MPI_Count count, MPI_Datatype type) {
  if (call->event->peer != GOIPM_NO_PEER) moves(call->thread, call->event, flow, count, type);
}

GOIPM_INLINE void sent(struct call *call, MPI_Count count, MPI_Datatype type) {
  with_peer(call, GOIPM_SENDS, count, type);
}

/* A buffered send has returned, or its request has completed, before the message leaves. */
GOIPM_INLINE void buffered(struct call *call) {
  if (call->event->bytes >= LENGTHY_BYTES) stay_lengthy();
}

/* Any poll may have to move another rank's data while a window exists, so it counts as a lengthy request. */
GOIPM_INLINE void exposes(struct call *call, int windows) {
  (void)call;
  __atomic_fetch_add(&lengthy_requests, windows, __ATOMIC_RELAXED);
}

/* Completes an event of a receive or probe with what the status says. */
GOIPM_INLINE void arrived(struct goipm_event *event, enum goipm_flow flow, struct peers *peers,
                          const MPI_Status *status) {
  if (event->peer == GOIPM_ANY_PEER && status->MPI_SOURCE >= 0) event->peer = world_rank(peers, status->MPI_SOURCE);
  if (event->tag < 0) event->tag = status->MPI_TAG;
  event->flow = flow;
  event->bytes = bytes_in(status);
}

GOIPM_INLINE void received(struct call *call, MPI_Datatype type, const MPI_Status *status) {
  if (call->event->peer == GOIPM_NO_PEER) return;
  arrived(call->event, GOIPM_RECEIVES, call->peers, status);
  if (call->event->bytes) call->event->datatype = type_of(call->thread, type)->class;
}

/* A posting has no bytes, unless they are sure. */
GOIPM_INLINE void expects(struct call *call, MPI_Count count, MPI_Datatype type) {
  if (call->event->peer == GOIPM_NO_PEER) return;
  const struct cached_type *cached = type_of(call->thread, type);
  call->event->flow = GOIPM_POSTS;
  call->event->datatype = cached->class;
  call->offered = count * cached->size;
}

GOIPM_INLINE void expects_exactly(struct call *call, MPI_Count count, MPI_Datatype type) {
  with_peer(call, GOIPM_POSTS, count, type);
}

/* For a receive whose source comes with its status, by when the communicator may have been freed. */
void remember_with_group(uint64_t key, struct goipm_event *event, struct request_kind kind);

/* Remembers the request that a nonblocking call has returned. A persistent one moves nothing until it is started. */
GOIPM_INLINE void posted(struct call *call, MPI_Request handle, bool persistent) {
  struct goipm_event *event = call->event;
  if (event->flow == GOIPM_NO_FLOW) return;
  /* A file's read has no peer. The bytes of a collective, or of a file's write, are only the rank's own part. */
  struct request_kind kind = {
      .persistent = persistent,
      .lengthy = (event->bytes | call->offered) >= LENGTHY_BYTES || event->flow == GOIPM_WRITES_FILE ||
                 (event->flow == GOIPM_POSTS && event->peer == GOIPM_NO_PEER) ||
                 (event->flow == GOIPM_CONTRIBUTES && event->call != GOIPM_MPI_Ibarrier),
  };
  if (goipm_unlikely(event->peer == GOIPM_ANY_PEER)) {
    kind.group = call->peers;
    remember_with_group(KEY(handle), event, kind);
  } else {
    remember(KEY(handle), event, kind);
  }
  if (persistent) {
    event->flow = GOIPM_NO_FLOW;
    event->bytes = 0;
  }
}

/* The call's own event has described the receive so far, since that is what it waits for. status is NULL if the
   receive was truncated. */
void exchanged(struct call *call, MPI_Count count, MPI_Datatype type, int dest, int tag, MPI_Datatype receive_type,
               const MPI_Status *status);
void exchanging(struct call *call, MPI_Count count, MPI_Datatype type, int dest, int tag, MPI_Count receive_count,
                MPI_Datatype receive_type, const MPI_Request *request);

void matched(struct goipm_event *event, MPI_Message message);

GOIPM_INLINE void probed(struct call *call, int found, const MPI_Message *message, const MPI_Status *status) {
  if (!found) {
    call->event->flow = GOIPM_FINDS_NOTHING;
  } else if (call->event->peer != GOIPM_NO_PEER) {
    arrived(call->event, GOIPM_AWAITS_RECEIVE, call->peers, status);
    if (message) matched(call->event, *message);
  }
}

/* Before MPI_Mrecv, which has no communicator of its own. */
void claims(struct call *call, const MPI_Message *message);

GOIPM_INLINE void put(struct call *call, MPI_Count count, MPI_Datatype type) {
  with_peer(call, GOIPM_PUTS, count, type);
}

GOIPM_INLINE void got(struct call *call, MPI_Count count, MPI_Datatype type) {
  with_peer(call, GOIPM_GETS, count, type);
}

GOIPM_INLINE void accumulated(struct call *call, MPI_Count count, MPI_Datatype type, MPI_Op op) {
  put(call, count, type);
  call->event->op = op_of(call->thread, op);
}

void fetched(struct call *call, MPI_Count count, MPI_Datatype type, MPI_Count result_count, MPI_Datatype result_type,
             MPI_Op op);

GOIPM_INLINE void file_wrote(struct call *call, MPI_Count count, MPI_Datatype type) {
  moves(call->thread, call->event, GOIPM_WRITES_FILE, count, type);
}

/* On a full disk Open MPI 4 reports success, and only the status tells. */
GOIPM_INLINE void file_stored(struct call *call, MPI_Count count, MPI_Datatype type, const MPI_Status *status) {
  file_wrote(call, count, type);
  if (bytes_in(status) < call->event->bytes) call->event->bytes = bytes_in(status);
}

/* A posting without a peer is a read. */
GOIPM_INLINE void file_reading(struct call *call, MPI_Datatype type) {
  call->event->flow = GOIPM_POSTS;
  call->event->datatype = classify_datatype(type);
}

GOIPM_INLINE void file_read(struct call *call, MPI_Datatype type, const MPI_Status *status) {
  call->event->flow = GOIPM_READS_FILE;
  call->event->datatype = classify_datatype(type);
  call->event->bytes = bytes_in(status);
}

/* A file has one split collective at a time, so its handle stands for a request. */
GOIPM_INLINE void file_began(struct call *call, MPI_File file, MPI_Datatype type) {
  file_reading(call, type);
  remember(KEY(file), call->event, (struct request_kind){0});
}

void file_ended(struct call *call, MPI_File file, const MPI_Status *status);

#pragma GCC visibility pop

#endif
