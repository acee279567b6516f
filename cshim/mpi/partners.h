/* What only a trace needs to know of a call's partners: those of epochs, files, partitions and new communicators. */
#ifndef GOIPM_PARTNERS_H
#define GOIPM_PARTNERS_H

#include "peers.h"

#pragma GCC visibility push(hidden)

/* ---- Before a call ---- */

void on_file(struct call *call, MPI_File file);
void closes_file(struct call *call, const MPI_File *file);
void frees_comm(struct call *call, const MPI_Comm *comm);
void disconnects(struct call *call, const MPI_Comm *comm);

/* ---- After a call ---- */

void file_opened(struct call *call, const MPI_File *file);

/* MPI_Comm_idup's communicator may not be asked about yet, and ranks may come to use several in any order. */
void duplicating(struct call *call, const MPI_Comm *comm, const MPI_Request *request);

/* Only the new members make these calls. Threads that do so at once must differ in the other arguments. */
void created_in_group(struct call *call, MPI_Comm parent, int tag, const MPI_Comm *comm);
void tag_with(struct call *call, const char *label);

/* Adds a GOIPM_NAMES event for each member, or for the request. */
void named_group(struct call *call, MPI_Group group);
void named_request(struct call *call, MPI_Request handle);

GOIPM_INLINE void locked(struct call *call, int type) {
  call->event->tag = type == MPI_LOCK_EXCLUSIVE ? GOIPM_EXCLUSIVE_LOCK : GOIPM_SHARED_LOCK;
}

GOIPM_INLINE void tested(struct call *call, int done) {
  if (!done) call->event->flow = GOIPM_FINDS_NOTHING;
}

GOIPM_INLINE void tested_partition(struct call *call, int done, MPI_Request handle) {
  tested(call, done);
  if (done) named_request(call, handle);
}

#pragma GCC visibility pop

#endif
