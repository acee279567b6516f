/* The ranks of communicators and windows as world ranks. What is known of each hangs on it as an attribute, so MPI
   tells us when it is freed, by whatever way.

   MPI is asked about a handle only after it has made or accepted it. A bad one would run the application's error
   handler for our question too, or end the job in the name of a function that it never called. */
#ifndef GOIPM_PEERS_H
#define GOIPM_PEERS_H

#include "call.h"

#pragma GCC visibility push(hidden)

struct peers {
  int size; /* of the group that ranks name: the remote one of an intercommunicator */
  int rank, local_size;
  bool inter, is_world;
  uint32_t number; /* see goipm_event.comm */
  uint32_t made;   /* communicators, windows and files, by calls on this one */
  int holders;
  uintptr_t handle;
  struct peers *next; /* in the index of handles */
  MPI_Group group;
  int32_t *world;  /* translated on first use: the world rank less UNTRANSLATED */
  int neighbours;  /* to which a neighbourhood collective sends, plus one; 0 until it is known */
  uint64_t absent; /* a bit for each of them that is MPI_PROC_NULL */
};

enum { UNTRANSLATED = GOIPM_OUTSIDE_PEER - 1 };

/* Moves on whenever a communicator or window is freed. */
extern uint32_t peers_generation;

/* Starts with the group that world ranks refer to, which it takes over. with_world: MPI_COMM_WORLD can be used. */
void peers_start(MPI_Group world, bool with_world);

/* Lets go of that group. From then on no communicator is known. */
void peers_stop(void);

bool spans_world(MPI_Comm comm);

/* Makes a valid or null handle known, and says whether it is. */
bool learn_comm(MPI_Comm comm);

/* Tells what a call on parent makes from all else that is made on it: members make those calls in the same order,
   whatever their threads do with other communicators. Returns 0 if parent is NULL or has no number. */
uint64_t next_origin(struct peers *parent);

/* These return NULL for a handle that is not known, whatever its value. */
struct peers *look_up_comm(struct cached_comm *cached, MPI_Comm comm);
struct peers *peers_of_window(struct goipm_thread *thread, MPI_Win win);

/* For a request that may outlive its communicator. */
void peers_hold(struct peers *peers);
void peers_release(struct peers *peers);

int32_t in_world(MPI_Group group, int rank);
int32_t translate(struct peers *peers, int rank);
void count_neighbours(struct peers *peers, MPI_Comm comm);

GOIPM_INLINE struct peers *peers_of(struct goipm_thread *thread, MPI_Comm comm) {
  struct cached_comm *cached = &caches_of(thread)->comms[scatter((uintptr_t)comm) >> 60];
  if (goipm_likely(cached->handle == comm &&
                   cached->generation == __atomic_load_n(&peers_generation, __ATOMIC_RELAXED)))
    return cached->peers;
  return look_up_comm(cached, comm);
}

/* Any value of rank is safe. */
GOIPM_INLINE int32_t world_rank(struct peers *peers, int rank) {
  if (goipm_unlikely(!peers)) return rank >= 0 || rank == MPI_ANY_SOURCE ? GOIPM_ANY_PEER : GOIPM_NO_PEER;
  if ((unsigned)rank >= (unsigned)peers->size) return rank == MPI_ANY_SOURCE ? GOIPM_ANY_PEER : GOIPM_NO_PEER;
  if (peers->is_world) return rank;
  int32_t known = peers->world[rank];
  return goipm_likely(known) ? known + UNTRANSLATED : translate(peers, rank);
}

/* ---- Before a call ---- */

GOIPM_INLINE void among(struct call *call, MPI_Comm comm) {
  call->peers = peers_of(call->thread, comm);
  if (goipm_likely(call->peers)) call->event->comm = call->peers->number;
}

GOIPM_INLINE void rooted(struct call *call, MPI_Comm comm, int root) {
  among(call, comm);
  call->event->peer =
      goipm_unlikely(root == MPI_ROOT) && goipm_header ? goipm_header->rank : world_rank(call->peers, root);
}

GOIPM_INLINE void toward(struct call *call, MPI_Comm comm, int rank, int tag) {
  among(call, comm);
  call->event->peer = world_rank(call->peers, rank);
  call->event->tag = tag == MPI_ANY_TAG ? -1 : tag;
}

GOIPM_INLINE void on_window(struct call *call, MPI_Win win, int target) {
  call->peers = peers_of_window(call->thread, win);
  call->event->peer = world_rank(call->peers, target);
  if (call->peers) call->event->comm = call->peers->number;
}

/* ---- After a call ---- */

/* A call that is on no communicator counts as the first collective of the new one. Its tag tells it from others with
   the same members. */
void created(struct call *call, const MPI_Comm *comm);
void opened(struct call *call, const MPI_Win *win);

#pragma GCC visibility pop

#endif
