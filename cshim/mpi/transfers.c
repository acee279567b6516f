#include "transfers.h"

void remember_with_group(uint64_t key, struct goipm_event *event, struct request_kind kind) {
  if (kind.group) peers_hold(kind.group);
  if (!remember(key, event, kind) && kind.group) peers_release(kind.group);
}

/* Makes the call's event its send, and returns what it was. */
static struct goipm_event turn_to_send(struct call *call, MPI_Count count, MPI_Datatype type, int dest, int tag) {
  struct goipm_event receive = *call->event;
  call->event->peer = world_rank(call->peers, dest);
  call->event->tag = tag;
  sent(call, count, type);
  return receive;
}

void exchanged(struct call *call, MPI_Count count, MPI_Datatype type, int dest, int tag, MPI_Datatype receive_type,
               const MPI_Status *status) {
  struct goipm_event receive = turn_to_send(call, count, type, dest, tag);
  if (receive.peer == GOIPM_NO_PEER || !status) return;
  arrived(&receive, GOIPM_RECEIVES, call->peers, status);
  receive.datatype = classify_datatype(receive_type);
  call_add(call, &receive, GOIPM_PART);
}

void exchanging(struct call *call, MPI_Count count, MPI_Datatype type, int dest, int tag, MPI_Count receive_count,
                MPI_Datatype receive_type, const MPI_Request *handle) {
  struct goipm_event receive = turn_to_send(call, count, type, dest, tag);
  if (receive.peer == GOIPM_NO_PEER) {
    posted(call, *handle, false);
    return;
  }
  /* The room that was offered, for an MPI that leaves this call's status empty. */
  moves(call->thread, &receive, GOIPM_POSTS, receive_count, receive_type);
  remember_with_group(KEY(*handle), &receive, (struct request_kind){.exchange = true, .group = call->peers});
  call->event->request = receive.request;
  call_add(call, &receive, GOIPM_PART);
}

void matched(struct goipm_event *event, MPI_Message message) {
  struct goipm_event probe = *event;
  remember(KEY(message), &probe, (struct request_kind){.message = true});
}

void claims(struct call *call, const MPI_Message *message) {
  struct goipm_request record;
  if (!message || !withdraw(KEY(*message), &record)) return; /* MPI_MESSAGE_NO_PROC has no record */
  call->event->peer = record.posted.peer;
  call->event->tag = record.posted.tag;
  call->event->comm = record.posted.comm;
}

void fetched(struct call *call, MPI_Count count, MPI_Datatype type, MPI_Count result_count, MPI_Datatype result_type,
             MPI_Op op) {
  if (call->event->peer == GOIPM_NO_PEER) return;
  call->event->op = op_of(call->thread, op);
  if (op == MPI_NO_OP) { /* the origin's arguments are ignored */
    got(call, result_count, result_type);
    return;
  }
  struct goipm_event result = *call->event;
  moves(call->thread, &result, GOIPM_GETS, result_count, result_type);
  call_add(call, &result, GOIPM_PART);
  put(call, count, type);
}

void file_ended(struct call *call, MPI_File file, const MPI_Status *status) {
  struct goipm_request record;
  if (!withdraw(KEY(file), &record)) return;
  record.posted.flow = GOIPM_READS_FILE;
  record.posted.bytes = bytes_in(status);
  call_add(call, &record.posted, GOIPM_SETTLES);
}
