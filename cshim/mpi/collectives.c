#include "collectives.h"

void sum_blocks(struct goipm_thread *thread, struct goipm_event *event, struct blocks blocks, int size,
                uint64_t absent) {
  if (!blocks.counts.each && !blocks.type_each) {
    moves(thread, event, GOIPM_CONTRIBUTES, blocks.counts.same * (size - __builtin_popcountll(absent)), *blocks.types);
    return;
  }
  MPI_Count elements = 0;
  for (int rank = 0; rank < size; rank++) {
    MPI_Count count = rank < 64 && absent >> rank & 1 ? 0 : count_for(blocks.counts, rank);
    if (!blocks.type_each) {
      elements += count;
    } else if (count > 0) {
      event->bytes += count * type_of(thread, blocks.types[rank])->size;
    }
  }
  event->flow = GOIPM_CONTRIBUTES;
  if (elements) moves(thread, event, GOIPM_CONTRIBUTES, elements, *blocks.types);
}

void neighbour_blocks(struct call *call, MPI_Comm comm, struct blocks blocks) {
  struct peers *peers = call->peers;
  if (!peers) return;
  if (!__atomic_load_n(&peers->neighbours, __ATOMIC_ACQUIRE)) count_neighbours(peers, comm);
  sum_blocks(call->thread, call->event, blocks, peers->neighbours - 1, peers->absent);
}
