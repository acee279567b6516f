/* A rank's own contribution to a collective. These run after the call has succeeded, and read no argument that the
   standard says is ignored on this rank. */
#ifndef GOIPM_COLLECTIVES_H
#define GOIPM_COLLECTIVES_H

#include "datatypes.h"
#include "peers.h"

#pragma GCC visibility push(hidden)

/* A count for each rank: an array of either width, or one count for all. */
struct counts {
  const void *each;
  bool wide;
  MPI_Count same;
};
#define COUNTS(array) ((struct counts){array, sizeof *(array) == sizeof(MPI_Count), 0})
#define SAME(count) ((struct counts){NULL, false, count})

/* A count and a datatype for each rank. */
struct blocks {
  struct counts counts;
  const MPI_Datatype *types;
  bool type_each;
};
#define BLOCKS(counts, types, type_each) ((struct blocks){counts, types, type_each})

GOIPM_INLINE MPI_Count count_for(struct counts counts, int rank) {
  if (!counts.each) return counts.same;
  return counts.wide ? ((const MPI_Count *)counts.each)[rank] : ((const int *)counts.each)[rank];
}

GOIPM_INLINE MPI_Count sum_of(struct counts counts, int size) {
  if (!counts.each) return counts.same * size;
  MPI_Count sum = 0;
  for (int rank = 0; rank < size; rank++) sum += count_for(counts, rank);
  return sum;
}

GOIPM_INLINE void contributed(struct call *call, MPI_Count count, MPI_Datatype type) {
  moves(call->thread, call->event, GOIPM_CONTRIBUTES, count, type);
}

/* Every rank's buffer counts, as in IPM. */
GOIPM_INLINE void broadcast(struct call *call, MPI_Count count, MPI_Datatype type, int root) {
  contributed(call, root == MPI_PROC_NULL ? 0 : count, type);
}

GOIPM_INLINE void reduced(struct call *call, MPI_Count count, MPI_Datatype type, MPI_Op op) {
  contributed(call, count, type);
  call->event->op = op_of(call->thread, op);
}

/* The rank's own block of a gather or scatter. In place, the description of all blocks holds it. The root's group
   of an intercommunicator has none. */
GOIPM_INLINE void own_block(struct call *call, int root, const void *buffer, MPI_Count count, MPI_Datatype type,
                            struct counts all, MPI_Datatype all_type) {
  if (root < 0 || (buffer == MPI_IN_PLACE && !call->peers)) {
    contributed(call, 0, type);
  } else if (buffer == MPI_IN_PLACE) {
    contributed(call, count_for(all, call->peers->rank), all_type);
  } else {
    contributed(call, count, type);
  }
}

/* Adds up the first `size` blocks, but for those whose bit is set in absent. */
void sum_blocks(struct goipm_thread *thread, struct goipm_event *event, struct blocks blocks, int size,
                uint64_t absent);

GOIPM_INLINE void all_blocks(struct call *call, const void *buffer, struct blocks out, struct blocks in) {
  int size = call->peers ? call->peers->size : 0;
  if (goipm_unlikely(buffer == MPI_IN_PLACE)) {
    sum_blocks(call->thread, call->event, in, size, 0);
  } else if (out.type_each) {
    sum_blocks(call->thread, call->event, out, size, 0);
  } else {
    contributed(call, sum_of(out.counts, size), *out.types);
  }
}

GOIPM_INLINE void reduced_blocks(struct call *call, struct counts counts, MPI_Datatype type, MPI_Op op) {
  sum_blocks(call->thread, call->event, BLOCKS(counts, &type, false), call->peers ? call->peers->local_size : 0, 0);
  call->event->op = op_of(call->thread, op);
}

void neighbour_blocks(struct call *call, MPI_Comm comm, struct blocks blocks);

#pragma GCC visibility pop

#endif
