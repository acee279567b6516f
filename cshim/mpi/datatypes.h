/* Sizes of datatypes and of what a status describes. A datatype is looked up only after its call has succeeded,
   since asking about a bad one may abort the job. */
#ifndef GOIPM_DATATYPES_H
#define GOIPM_DATATYPES_H

#include "call.h"

#pragma GCC visibility push(hidden)

/* Moves on whenever a datatype is freed, since MPI gives the handle to the next one. */
extern uint32_t type_generation;

void look_up_type(struct cached_type *cached, MPI_Datatype type);

GOIPM_INLINE const struct cached_type *type_of(struct goipm_thread *thread, MPI_Datatype type) {
  struct cached_type *cached = &caches_of(thread)->types[scatter((uintptr_t)type) >> 59];
  if (goipm_unlikely(cached->handle != type ||
                     cached->generation != __atomic_load_n(&type_generation, __ATOMIC_RELAXED)))
    look_up_type(cached, type);
  return cached;
}

GOIPM_INLINE uint8_t op_of(struct goipm_thread *thread, MPI_Op op) {
  struct caches *caches = caches_of(thread);
  if (goipm_unlikely(caches->op != op)) {
    caches->op = op;
    caches->op_class = classify_op(op);
  }
  return caches->op_class;
}

/* Sets an event's flow, bytes and datatype. With a count of 0 the datatype need not be valid. */
GOIPM_INLINE void moves(struct goipm_thread *thread, struct goipm_event *event, enum goipm_flow flow, MPI_Count count,
                        MPI_Datatype type) {
  event->flow = flow;
  if (count <= 0) return;
  const struct cached_type *cached = type_of(thread, type);
  event->bytes = count * cached->size;
  event->datatype = cached->class;
}

GOIPM_INLINE uint64_t bytes_in(const MPI_Status *status) {
#if defined(OPEN_MPI)
  return status->_ucount;
#elif defined(MPICH)
  return (uint32_t)status->count_lo | (uint64_t)((uint32_t)status->count_hi_and_cancelled >> 1) << 32;
#else
  MPI_Count bytes = 0;
  return mpi.Get_elements_x(status, MPI_BYTE, &bytes) == MPI_SUCCESS && bytes > 0 ? bytes : 0;
#endif
}

#pragma GCC visibility pop

#endif
