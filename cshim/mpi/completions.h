/* Starting, completing, cancelling and freeing requests. A completing call's own event says what it waited for. */
#ifndef GOIPM_COMPLETIONS_H
#define GOIPM_COMPLETIONS_H

#include "requests.h"

#pragma GCC visibility push(hidden)

/* Returns false if they are too many or there is no memory, and then stops following them. */
bool make_room_for(struct caches *caches, size_t count, const MPI_Request *requests);

MPI_Request *keep_many(struct goipm_thread *thread, size_t count, const MPI_Request *requests);

/* Keeps the handles, which MPI is about to overwrite. */
GOIPM_INLINE void awaits(struct call *call, int count, const MPI_Request *requests) {
  struct caches *caches = caches_of(call->thread);
  MPI_Request *kept = (MPI_Request *)call->thread->awaited;
  if (goipm_unlikely(count < 0 || !requests ||
                     ((size_t)count > caches->room && !make_room_for(caches, count, requests))))
    count = 0;
  for (int i = 0; i < count && count <= GOIPM_AWAITED; i++) {
    kept[i] = requests[i];
    __asm__(""); /* for the usual few, a loop is faster than the memcpy that the compiler would make of it */
  }
  caches->handles = count > GOIPM_AWAITED ? keep_many(call->thread, count, requests) : kept;
  call->thread->waits = count;
}

/* Receives need their statuses, whether or not the application wants them. */
GOIPM_INLINE MPI_Status *with_statuses(struct call *call, MPI_Status *statuses) {
  return statuses == MPI_STATUSES_IGNORE && call->thread->waits ? caches_of(call->thread)->statuses : statuses;
}

/* Settles the requests at the given places, or the first count if places is NULL. */
struct call_events complete(struct goipm_thread *thread, uint32_t count, const int *places, const MPI_Status *statuses);

GOIPM_INLINE void completed(struct call *call, int done, uint32_t count, const int *places,
                            const MPI_Status *statuses) {
  if (!done) {
    call->event->flow = GOIPM_FINDS_NOTHING;
    return;
  }
  call_moved(call, complete(call->thread, count, places, statuses));
}

GOIPM_INLINE void completed_one(struct call *call, int done, int place, const MPI_Status *status) {
  completed(call, done, 1, &place, status);
}

GOIPM_INLINE void completed_all(struct call *call, int done, const MPI_Status *statuses) {
  completed(call, done, call->thread->waits, NULL, statuses);
}

GOIPM_INLINE void completed_some(struct call *call, int count, const int *places, const MPI_Status *statuses) {
  if (count != MPI_UNDEFINED && call->thread->waits) completed(call, count > 0, count, places, statuses);
}

/* Under MPI_ERRORS_RETURN some requests may have completed all the same. Arguments that the call lacks are NULL. */
struct call_events settle_after_error(struct goipm_thread *thread, int error, const MPI_Request *requests,
                                      const int *count, const int *places, const MPI_Status *statuses);

GOIPM_INLINE void completion_failed(struct call *call, int error, const MPI_Request *requests, const int *count,
                                    const int *places, const MPI_Status *statuses) {
  call_moved(call, settle_after_error(call->thread, error, requests, count, places, statuses));
}

/* MPI_Request_get_status frees nothing, but MPI_Request_free may follow it, and that has no status. */
void looked_at(struct call *call, MPI_Request handle, int done, const MPI_Status *status);

/* The same for those of the awaited requests at the given places, or for the first count if places is NULL. */
void looked_at_some(struct call *call, int count, const int *places, const MPI_Status *statuses);

GOIPM_INLINE void looked_at_all(struct call *call, int done, int count, const MPI_Status *statuses) {
  if (!done || count) looked_at_some(call, done ? count : 0, NULL, statuses);
}

void started(struct call *call, const MPI_Request *request);
void started_all(struct call *call, int count, const MPI_Request *requests);

/* These two run before their call, while the handle is still this thread's. */
void cancels(struct call *call, const MPI_Request *request);
void frees_request(struct call *call, const MPI_Request *request);

#pragma GCC visibility pop

#endif
