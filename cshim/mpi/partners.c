#include "partners.h"

#include "numbers.h"
#include "requests.h"

void on_file(struct call *call, MPI_File file) {
  if (tracing) call->event->comm = note_of((uintptr_t)file, false);
}

void closes_file(struct call *call, const MPI_File *file) {
  if (tracing && file) call->event->comm = note_of((uintptr_t)*file, true);
}

void file_opened(struct call *call, const MPI_File *file) {
  uint64_t origin = next_origin(call->peers);
  if (tracing) note_handle((uintptr_t)*file, origin ? number_of(origin) : 0);
}

void frees_comm(struct call *call, const MPI_Comm *comm) {
  (void)call;
  if (tracing && comm) note_of((uintptr_t)*comm, true);
}

void disconnects(struct call *call, const MPI_Comm *comm) {
  if (!tracing || !comm) return;
  if (note_of((uintptr_t)*comm, false)) learn_comm(*comm); /* other members may have used it */
  among(call, *comm);
}

void duplicating(struct call *call, const MPI_Comm *comm, const MPI_Request *request) {
  if (!tracing) return;
  note_handle((uintptr_t)*comm, next_origin(call->peers));
  remember(KEY(*request), call->event, (struct request_kind){0});
}

void created_in_group(struct call *call, MPI_Comm parent, int tag, const MPI_Comm *comm) {
  if (tracing) {
    learn_comm(parent);
    struct peers *peers = peers_of(call->thread, parent);
    call->event->tag = (int32_t)number_of(mix(peers ? peers->number : 0, (uint32_t)tag));
  }
  created(call, comm);
}

void tag_with(struct call *call, const char *label) {
  uint64_t hash = 0;
  while (tracing && label && *label) hash = mix(hash, (unsigned char)*label++);
  call->event->tag = (int32_t)number_of(hash);
}

void named_group(struct call *call, MPI_Group group) {
  int size = 0;
  if (!call->event->comm || mpi.Group_size(group, &size) != MPI_SUCCESS) return;
  struct goipm_event member = *call->event;
  for (int rank = 0; rank < size; rank++) {
    member.peer = in_world(group, rank);
    call_add(call, &member, GOIPM_NAMES);
  }
}

void named_request(struct call *call, MPI_Request handle) {
  if (!tracing) return;
  struct goipm_event named = *call->event;
  struct shard *shard = lock_shard(KEY(handle));
  uint64_t *link = find_link(shard, KEY(handle), UINT64_MAX);
  if (link) named.request = linked(link)->posted.request;
  unlock_shard(shard);
  if (named.request) call_add(call, &named, GOIPM_NAMES);
}
