#include "peers.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "labels.h"
#include "numbers.h"

uint32_t peers_generation = 1;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool started;
static MPI_Group world_group;
static int comm_key, window_key;
/* These two have no attribute: MPI_Finalize deletes MPI_COMM_SELF's while the application may still call. */
static struct peers *world, *self;

void peers_hold(struct peers *peers) { __atomic_fetch_add(&peers->holders, 1, __ATOMIC_RELAXED); }

void peers_release(struct peers *peers) {
  if (__atomic_sub_fetch(&peers->holders, 1, __ATOMIC_ACQ_REL) != 0) return;
  int saved = errno;
  uintptr_t inside = goipm_local.inside;
  goipm_local.inside = UINTPTR_MAX;
  if (started) mpi.Group_free(&peers->group); /* later, MPI may have shut down its groups */
  goipm_local.inside = inside;
  free(peers->world);
  free(peers);
  errno = saved;
}

/* ---- Those that are known, by handle. MPI calls forget under a lock of its own, so this one is never held in MPI.
 * ---- */

static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;
static struct peers *by_handle[1024];

static struct peers **place_of(uintptr_t handle) {
  struct peers **place = &by_handle[scatter(handle) >> 54];
  while (*place && (*place)->handle != handle) place = &(*place)->next;
  return place;
}

static struct peers *find(uintptr_t handle) {
  pthread_mutex_lock(&index_lock);
  struct peers *peers = started ? *place_of(handle) : NULL;
  pthread_mutex_unlock(&index_lock);
  return peers;
}

/* attached: whether MPI has taken the attribute, and so will tell when the handle goes. */
static bool keep(struct peers *peers, uintptr_t handle, bool attached) {
  if (!attached) return peers_release(peers), false;
  peers->handle = handle;
  pthread_mutex_lock(&index_lock);
  *place_of(handle) = peers;
  pthread_mutex_unlock(&index_lock);
  return true;
}

static int forget(struct peers *peers) {
  pthread_mutex_lock(&index_lock);
  struct peers **place = place_of(peers->handle);
  if (*place == peers) *place = peers->next;
  pthread_mutex_unlock(&index_lock);
  __atomic_fetch_add(&peers_generation, 1, __ATOMIC_RELAXED);
  peers_release(peers);
  return MPI_SUCCESS;
}

static int forget_comm(MPI_Comm comm, int key, void *peers, void *state) {
  (void)comm, (void)key, (void)state;
  return forget(peers);
}

static int forget_window(MPI_Win win, int key, void *peers, void *state) {
  (void)win, (void)key, (void)state;
  return forget(peers);
}

/* ---- Describing them ---- */

/* One rank at a time: Open MPI takes a time that grows with the world's size for each. */
int32_t in_world(MPI_Group group, int rank) {
  int found = MPI_UNDEFINED;
  mpi.Group_translate_ranks(group, 1, &rank, world_group, &found);
  return found < 0 ? GOIPM_OUTSIDE_PEER : found;
}

int32_t translate(struct peers *peers, int rank) {
  if (!started) return GOIPM_ANY_PEER;
  int32_t found = in_world(peers->group, rank);
  peers->world[rank] = found - UNTRANSLATED;
  return found;
}

/* Returns 0 if one is of another job. */
static uint64_t hash_members(MPI_Group group) {
  int size = 0;
  uint64_t hash = 0;
  mpi.Group_size(group, &size);
  for (int rank = 0; rank < size; rank++) {
    int32_t member = in_world(group, rank);
    if (member == GOIPM_OUTSIDE_PEER) return 0;
    hash = mix(hash, member + 1);
  }
  return hash;
}

uint64_t next_origin(struct peers *parent) {
  if (!parent || !parent->number) return 0;
  return (uint64_t)parent->number << 32 | __atomic_add_fetch(&parent->made, 1, __ATOMIC_RELAXED);
}

/* How a communicator or window came to be. Without an origin, it is told from others by how many its members have
   made with that tag. */
struct making {
  uint64_t origin;
  int32_t tag;
};

/* One with members in another job has no number: their calls are in no journal of this trace. */
static uint32_t number_for(MPI_Group local, MPI_Group remote, struct making making) {
  uint64_t members = hash_members(local);
  if (members && remote != MPI_GROUP_NULL) {
    uint64_t others = hash_members(remote);
    members = others ? mix(members < others ? members : others, members < others ? others : members) : 0;
  }
  if (!members) return 0;
  if (making.origin) return number_of(mix(members, making.origin));
  uint64_t key = mix(members, (uint32_t)making.tag), times = count_key(key);
  return times ? number_of(mix(key, times)) : 0;
}

/* Takes over both groups. remote is MPI_GROUP_NULL but for an intercommunicator. */
static struct peers *describe(MPI_Group local, MPI_Group remote, struct making making) {
  struct peers known = {.inter = remote != MPI_GROUP_NULL, .holders = 1};
  known.group = known.inter ? remote : local;
  mpi.Group_size(known.group, &known.size);
  mpi.Group_size(local, &known.local_size);
  mpi.Group_rank(local, &known.rank);
  if (tracing) known.number = number_for(local, remote, making);
  if (known.inter) mpi.Group_free(&local);

  known.world = calloc(known.size, sizeof *known.world);
  struct peers *peers = known.world ? malloc(sizeof *peers) : NULL;
  if (peers) return *peers = known, peers;
  free(known.world);
  mpi.Group_free(&known.group);
  return NULL;
}

static struct peers *describe_comm(MPI_Comm comm, struct making making) {
  MPI_Group local, remote = MPI_GROUP_NULL;
  int inter = 0;
  if (mpi.Comm_group(comm, &local) != MPI_SUCCESS) return NULL;
  if (mpi.Comm_test_inter(comm, &inter) == MPI_SUCCESS && inter) mpi.Comm_remote_group(comm, &remote);
  return describe(local, remote, making);
}

void peers_start(MPI_Group group, bool with_world) {
  pthread_mutex_lock(&lock);
  if (started) {
    mpi.Group_free(&world_group);
  } else {
    started = mpi.Comm_create_keyval(copy_nothing, forget_comm, &comm_key, NULL) == MPI_SUCCESS &&
              mpi.Win_create_keyval(copy_nothing_of_window, forget_window, &window_key, NULL) == MPI_SUCCESS;
  }
  world_group = group;
  labels_start();
  if (with_world) {
    world = describe_comm(MPI_COMM_WORLD, (struct making){.origin = 1});
    self = describe_comm(MPI_COMM_SELF, (struct making){.origin = 2});
    if (world) world->is_world = true;
    label_comm(world, "MPI_COMM_WORLD");
    label_comm(self, "MPI_COMM_SELF");
  }
  __atomic_fetch_add(&peers_generation, 1, __ATOMIC_RELAXED);
  pthread_mutex_unlock(&lock);
}

void peers_stop(void) {
  if (!started) return;
  if (world) peers_release(world);
  if (self) peers_release(self);
  world = self = NULL;
  mpi.Group_free(&world_group);
  started = false;
  __atomic_fetch_add(&peers_generation, 1, __ATOMIC_RELAXED);
}

bool spans_world(MPI_Comm comm) {
  MPI_Group group;
  int likeness = MPI_UNDEFINED;
  if (!started || comm == MPI_COMM_NULL || mpi.Comm_group(comm, &group) != MPI_SUCCESS) return false;
  mpi.Group_compare(group, world_group, &likeness);
  mpi.Group_free(&group);
  return likeness == MPI_IDENT;
}

struct peers *look_up_comm(struct cached_comm *cached, MPI_Comm comm) {
  uint32_t generation = __atomic_load_n(&peers_generation, __ATOMIC_RELAXED);
  struct peers *peers = comm == MPI_COMM_WORLD ? world : comm == MPI_COMM_SELF ? self : find((uintptr_t)comm);
  if (peers) *cached = (struct cached_comm){comm, generation, peers};
  return peers;
}

struct peers *peers_of_window(struct goipm_thread *thread, MPI_Win win) {
  struct caches *caches = caches_of(thread);
  uint32_t generation = __atomic_load_n(&peers_generation, __ATOMIC_RELAXED);
  if (caches->window.handle == win && caches->window.generation == generation) return caches->window.peers;
  struct peers *peers = find((uintptr_t)win);
  if (peers) caches->window = (struct cached_window){win, generation, peers};
  return peers;
}

/* An origin that stands for the one that was noted for the handle, if any. */
static const uint64_t noted_origin = UINT64_MAX;

static bool learn(MPI_Comm comm, struct making making) {
  if (!started || comm == MPI_COMM_NULL || comm == MPI_COMM_WORLD || comm == MPI_COMM_SELF) return false;
  int saved = errno;
  pthread_mutex_lock(&lock);
  bool known = find((uintptr_t)comm);
  if (tracing && !known && making.origin == noted_origin) making.origin = note_of((uintptr_t)comm, true);
  struct peers *peers = known ? NULL : describe_comm(comm, making);
  label_comm(peers, "");
  if (peers) known = keep(peers, (uintptr_t)comm, mpi.Comm_set_attr(comm, comm_key, peers) == MPI_SUCCESS);
  pthread_mutex_unlock(&lock);
  errno = saved;
  return known;
}

bool learn_comm(MPI_Comm comm) { return learn(comm, (struct making){.origin = noted_origin}); }

void created(struct call *call, const MPI_Comm *comm) {
  bool known = learn(*comm, (struct making){next_origin(call->peers), call->event->tag});
  if (call->peers) return;
  struct peers *peers = known ? find((uintptr_t)*comm) : *comm == MPI_COMM_NULL ? self : NULL;
  if (peers) call->event->comm = peers->number;
}

void opened(struct call *call, const MPI_Win *made) {
  MPI_Win win = *made;
  struct making making = {.origin = next_origin(call->peers)};
  if (!started || win == MPI_WIN_NULL) return;
  int saved = errno;
  MPI_Group group;
  pthread_mutex_lock(&lock);
  bool known = find((uintptr_t)win);
  struct peers *peers =
      !known && mpi.Win_get_group(win, &group) == MPI_SUCCESS ? describe(group, MPI_GROUP_NULL, making) : NULL;
  if (peers) keep(peers, (uintptr_t)win, mpi.Win_set_attr(win, window_key, peers) == MPI_SUCCESS);
  pthread_mutex_unlock(&lock);
  errno = saved;
}

void count_neighbours(struct peers *peers, MPI_Comm comm) {
  int topology = MPI_UNDEFINED, count = 0, unused[2];
  uint64_t absent = 0;
  mpi.Topo_test(comm, &topology);
  if (topology == MPI_GRAPH) mpi.Graph_neighbors_count(comm, peers->rank, &count);
  if (topology == MPI_DIST_GRAPH) mpi.Dist_graph_neighbors_count(comm, &unused[0], &count, &unused[1]);
  if (topology == MPI_CART) {
    mpi.Cartdim_get(comm, &count);
    for (int axis = 0, below, above; axis < count && axis < 32; axis++)
      if (mpi.Cart_shift(comm, axis, 1, &below, &above) == MPI_SUCCESS)
        absent |= (uint64_t)((below == MPI_PROC_NULL) | (above == MPI_PROC_NULL) << 1) << 2 * axis;
    count *= 2;
  }
  peers->absent = absent;
  __atomic_store_n(&peers->neighbours, count + 1, __ATOMIC_RELEASE);
}
