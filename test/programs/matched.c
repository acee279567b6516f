/* A random, legal MPI program that writes down which of its calls wait for which, and which carry each message.
   Usage: matched SEED STEPS, on 2 to 4 ranks. Every rank draws the same numbers, so all know what each does.

   Each rank writes matched.RANK. A line is WHAT KEY FIRST LAST, where a call is its function and how many calls of that
   came before it. The calls of a "frees" line end the waiting of the lines with the same key. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HAS_STATUS_OF_MANY (MPI_VERSION > 4 || (MPI_VERSION == 4 && MPI_SUBVERSION >= 1))

enum { MOST_RANKS = 4, LARGE = 40000, FUNCTIONS = 100 };
static int rank, size, key, out[LARGE], in[LARGE];
static unsigned long long state;
static FILE *notes;

static int draw(int below) {
  state = state * 6364136223846793005ULL + 1442695040888963407ULL;
  return (state >> 33) % below;
}

static struct call {
  const char *function;
  int before;
} latest;

static void count(const char *function) {
  static struct call counts[FUNCTIONS];
  struct call *known = counts;
  while (known->function && strcmp(known->function, function) != 0) known++;
  known->function = function;
  latest = *known;
  known->before++;
}

/* For every call of a function that is ever noted. */
#define CALL(function, ...) (count(#function), function(__VA_ARGS__))

static void note_since(struct call first, const char *what, int id) {
  fprintf(notes, "%s %d %s %d %s %d\n", what, id, first.function, first.before, latest.function, latest.before);
}

static void note(const char *what) { note_since(latest, what, key); }

static void all_wait(void) { note("collective"), note("frees"), key++; }

static void be_late(int late) {
  if (rank == late) usleep(1500);
}

/* ---- Communicators ---- */

/* Its ranks by world rank; in an intercommunicator, each is that in its own group. */
struct comm {
  MPI_Comm handle;
  int inter, ranks[MOST_RANKS];
};

static int side_of(int world) { return world > 0; }

static struct comm describe(MPI_Comm handle) {
  struct comm comm = {.handle = handle};
  int own;
  MPI_Comm_test_inter(handle, &comm.inter);
  MPI_Comm_rank(handle, &own);
  MPI_Allgather(&own, 1, MPI_INT, comm.ranks, 1, MPI_INT, MPI_COMM_WORLD);
  return comm;
}

static MPI_Group shuffled_world(void) {
  int order[MOST_RANKS], shift = draw(size);
  MPI_Group world, group;
  for (int i = 0; i < size; i++) order[i] = (i + shift) % size;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_incl(world, size, order, &group);
  MPI_Group_free(&world);
  return group;
}

static MPI_Comm make_intercomm(void) {
  MPI_Comm side, made;
  CALL(MPI_Comm_split, MPI_COMM_WORLD, side_of(rank), rank, &side);
  be_late(draw(size));
  CALL(MPI_Intercomm_create, side, 0, MPI_COMM_WORLD, !side_of(rank), 9, &made);
  MPI_Comm_free(&side);
  return made;
}

enum { WAYS = 10 };

static MPI_Comm make(int way, struct comm parent) {
  MPI_Comm made, base = parent.inter ? MPI_COMM_WORLD : parent.handle;
  MPI_Group group = shuffled_world();
  int periodic = 0, shift = draw(size), next = (rank + 1) % size, before = (rank + size - 1) % size, weight = 1;
  be_late(draw(size));
  switch (way) {
    case 0:
      CALL(MPI_Comm_dup, parent.handle, &made);
      break;
    case 1:
      CALL(MPI_Comm_split, parent.handle, 0, (rank + shift) % size, &made);
      break;
    case 2:
      CALL(MPI_Comm_create, base, group, &made);
      break;
    case 3:
      CALL(MPI_Comm_create_group, base, group, shift, &made);
      break;
    case 4:
      CALL(MPI_Cart_create, base, 1, &size, &periodic, 0, &made);
      break;
    case 5:
      CALL(MPI_Dist_graph_create_adjacent, MPI_COMM_WORLD, 1, &before, &weight, 1, &next, &weight, MPI_INFO_NULL, 0,
           &made);
      break;
    case 6:
      CALL(MPI_Comm_split_type, base, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &made);
      break;
    case 7:
      base = make_intercomm();
      CALL(MPI_Intercomm_merge, base, side_of(rank) == shift % 2, &made);
      MPI_Comm_free(&base);
      break;
    case 8:
#if HAS_STATUS_OF_MANY
      CALL(MPI_Comm_create_from_group, group, "matched", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made);
      break;
#endif
    default:
      made = make_intercomm();
  }
  all_wait();
  MPI_Group_free(&group);
  return made;
}

/* ---- Messages ---- */

static void pick_pair(struct comm comm, int *from, int *to) {
  do {
    *from = draw(size), *to = draw(size);
  } while (*from == *to || (comm.inter && side_of(*from) == side_of(*to)));
}

static void send_one(struct comm comm, int way, int length, int to, int tag) {
  MPI_Request request;
  out[0] = key;
  if (way == 0) CALL(MPI_Send, out, length, MPI_INT, to, tag, comm.handle);
  if (way == 1) CALL(MPI_Ssend, out, length, MPI_INT, to, tag, comm.handle);
  if (way == 2) CALL(MPI_Isend, out, length, MPI_INT, to, tag, comm.handle, &request);
  if (way == 3) MPI_Send_init(out, length, MPI_INT, to, tag, comm.handle, &request), CALL(MPI_Start, &request);
  note("sends"), note("frees");
  if (way == 1) note_since(latest, "receiver", key + 1);
  if (way >= 2) CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
  if (way == 3) MPI_Request_free(&request);
}

/* The first request is a send that is soon done, and that some ways then report again and again. */
static int poll_once(int way, int poll, MPI_Request *requests) {
  int done = 0, places[2];
  (void)places;
  if (way == 0) return CALL(MPI_Test, &requests[1], &done, MPI_STATUS_IGNORE), done;
#if HAS_STATUS_OF_MANY
  MPI_Status statuses[2];
  if (way == 1) return CALL(MPI_Request_get_status_all, 2, requests, &done, statuses), done;
  if (way == 2) return CALL(MPI_Request_get_status_any, 1, &requests[1], places, &done, statuses), done;
  if (way == 3) return CALL(MPI_Request_get_status_some, 1, &requests[1], &done, places, statuses), done;
#endif
  return CALL(MPI_Request_get_status, requests[poll % 2], &done, MPI_STATUS_IGNORE), done && poll % 2;
}

static void receive_by_polls(struct comm comm, int way, int from, int tag) {
  MPI_Request requests[2];
  int done = 0, polls = 0;
  CALL(MPI_Isend, NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[0]), note_since(latest, "sends", -key - 1);
  CALL(MPI_Recv, NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE), note_since(latest, "receives", -key - 1);
  while (!done) CALL(MPI_Request_get_status, requests[0], &done, MPI_STATUS_IGNORE);
  CALL(MPI_Irecv, in, LARGE, MPI_INT, from, tag, comm.handle, &requests[1]), note_since(latest, "frees", key + 1);
  struct call first = {0};
  do {
    done = poll_once(way, polls++, requests);
    if (!first.function) first = latest;
    if (!done) usleep(100);
  } while (!done);
  note_since(first, "sender", key), note_since(latest, "receives", in[0]);
  MPI_Waitall(2, requests, (MPI_Status[2]){0});
}

enum { RECEIVES = 9 };

static void receive_one(struct comm comm, int way, int from, int tag) {
  MPI_Request request;
  MPI_Message message;
  if (way >= 4) return receive_by_polls(comm, way - 4, from, tag);
  if (way == 0) CALL(MPI_Recv, in, LARGE, MPI_INT, from, tag, comm.handle, MPI_STATUS_IGNORE), note("sender");
  if (way == 1) CALL(MPI_Irecv, in, LARGE, MPI_INT, from, tag, comm.handle, &request);
  if (way == 2) {
    CALL(MPI_Probe, from, tag, comm.handle, MPI_STATUS_IGNORE), note("sender");
    CALL(MPI_Recv, in, LARGE, MPI_INT, from, tag, comm.handle, MPI_STATUS_IGNORE);
  }
  if (way == 3) {
    CALL(MPI_Mprobe, from, tag, comm.handle, &message, MPI_STATUS_IGNORE), note("sender");
    CALL(MPI_Mrecv, in, LARGE, MPI_INT, &message, MPI_STATUS_IGNORE);
  }
  note_since(latest, "frees", key + 1);
  if (way == 1) CALL(MPI_Wait, &request, MPI_STATUS_IGNORE), note("sender");
  note_since(latest, "receives", in[0]);
}

static void message(struct comm comm, int receive) {
  int from, to, send = draw(4), length = draw(2) ? 1 : LARGE, tag = draw(2), wild = draw(4);
  pick_pair(comm, &from, &to);
  be_late(draw(4) ? from : to);
  if (rank == from) send_one(comm, send, length, comm.ranks[to], tag);
  if (rank == to)
    receive_one(comm, receive, wild & 1 ? MPI_ANY_SOURCE : comm.ranks[from], wild & 2 ? MPI_ANY_TAG : tag);
  key += 2;
  MPI_Barrier(MPI_COMM_WORLD); /* or a wildcard might take the next message */
}

/* The receiver first uses two new communicators in the other order than the sender. */
static void duplicates(struct comm comm) {
  MPI_Comm made[2];
  MPI_Request requests[2];
  int from, to, ids[2] = {key + 1, key + 2};
  pick_pair(comm, &from, &to);
  be_late(draw(size));
  CALL(MPI_Comm_idup, comm.handle, &made[0], &requests[0]), note("frees");
  CALL(MPI_Wait, &requests[0], MPI_STATUS_IGNORE), note("collective");
  CALL(MPI_Comm_idup, comm.handle, &made[1], &requests[1]);
  CALL(MPI_Wait, &requests[1], MPI_STATUS_IGNORE);
  for (int i = 0; i < 2 && rank == from; i++)
    CALL(MPI_Isend, &ids[i], 1, MPI_INT, comm.ranks[to], 0, made[i], &requests[i]), note_since(latest, "sends", ids[i]);
  for (int i = 1; i >= 0 && rank == to; i--) {
    CALL(MPI_Recv, in, 1, MPI_INT, comm.ranks[from], 0, made[i], MPI_STATUS_IGNORE);
    note_since(latest, "receives", in[0]);
  }
  MPI_Waitall(2, requests, (MPI_Status[2]){0});
  for (int i = 0; i < 2; i++) MPI_Comm_free(&made[i]);
  key += 3;
}

/* ---- Collectives ---- */

static void collective(struct comm comm, int way) {
  int root = draw(size), length = draw(2) ? 1 : LARGE;
  int idle = comm.inter && rank != root && side_of(rank) == side_of(root);
  int named = idle ? MPI_PROC_NULL : comm.inter && rank == root ? MPI_ROOT : comm.ranks[root];
  MPI_Request request;
  be_late(draw(size));
  if (way == 0) CALL(MPI_Allreduce, out, in, length, MPI_INT, MPI_BOR, comm.handle), all_wait();
  if (way == 1) {
    CALL(MPI_Ibarrier, comm.handle, &request), note("frees");
    CALL(MPI_Wait, &request, MPI_STATUS_IGNORE), note("collective");
  }
  if (way == 2) CALL(MPI_Bcast, in, length, MPI_INT, named, comm.handle);
  if (way == 3) CALL(MPI_Reduce, out, in, length, MPI_INT, MPI_BOR, named, comm.handle);
  if (way >= 2 && idle) note_since(latest, "collective", key + 1); /* for nobody */
  if (way == 2 && !idle) note(rank == root ? "frees" : "root");
  if (way == 3 && !idle) note(rank == root ? "collective" : "frees");
  key += 2;
}

/* ---- Windows and files ---- */

static MPI_Group only(int world_rank) {
  MPI_Group world, group;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_incl(world, 1, &world_rank, &group);
  MPI_Group_free(&world);
  return group;
}

static void active_target(struct comm comm, MPI_Win window, int by_polls) {
  int origin, target, done = 0;
  pick_pair(comm, &origin, &target);
  MPI_Group partner = only(rank == origin ? target : origin);
  be_late(draw(2) ? origin : target);
  if (rank == origin) {
    CALL(MPI_Win_start, partner, 0, window);
    struct call first = latest;
    MPI_Put(out, 1, MPI_INT, comm.ranks[target], 0, 1, MPI_INT, window);
    CALL(MPI_Win_complete, window), note_since(first, "receiver", key), note_since(latest, "frees", key + 1);
  } else if (rank == target) {
    CALL(MPI_Win_post, partner, 0, window), note("frees");
    struct call first = {0};
    do {
      if (by_polls) CALL(MPI_Win_test, window, &done);
      if (!by_polls) CALL(MPI_Win_wait, window), done = 1;
      if (!first.function) first = latest;
      if (!done) usleep(100);
    } while (!done);
    note_since(first, "sender", key + 1);
  }
  MPI_Group_free(&partner);
  key += 2;
}

/* The rival asks for a lock that the holder is known to have. */
static void passive_target(struct comm comm, MPI_Win window) {
  int holder, rival, target = draw(size), way = draw(3);
  pick_pair(comm, &holder, &rival);
  if (rank == holder) {
    CALL(MPI_Win_lock, MPI_LOCK_EXCLUSIVE, target, 0, window);
    MPI_Get(in, 1, MPI_INT, target, 0, 1, MPI_INT, window);
    MPI_Win_flush(target, window);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  be_late(holder);
  if (rank == holder) CALL(MPI_Win_unlock, target, window), note("frees");
  if (rank == rival) {
    if (way == 0) CALL(MPI_Win_lock_all, 0, window);
    if (way != 0) CALL(MPI_Win_lock, way == 1 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, target, 0, window);
    struct call first = latest;
    MPI_Get(in, 1, MPI_INT, target, 0, 1, MPI_INT, window);
    if (way == 0) CALL(MPI_Win_unlock_all, window);
    if (way != 0) CALL(MPI_Win_unlock, target, window);
    note_since(first, "receiver", key);
  }
  key++;
}

static void one_sided(struct comm comm, int way) {
  MPI_Win window;
  int *memory;
  CALL(MPI_Win_allocate, 64, sizeof(int), MPI_INFO_NULL, comm.handle, &memory, &window), all_wait();
  if (way == 0) {
    CALL(MPI_Win_fence, 0, window);
    MPI_Put(out, 1, MPI_INT, draw(size), rank, 1, MPI_INT, window);
    be_late(draw(size));
    CALL(MPI_Win_fence, 0, window), all_wait();
  } else if (way <= 2) {
    active_target(comm, window, way == 2);
  } else {
    passive_target(comm, window);
  }
  MPI_Win_free(&window);
}

static void file(struct comm comm, int way) {
  MPI_File handle;
  char name[32];
  snprintf(name, sizeof name, "data.%d", key);
  be_late(draw(size));
  CALL(MPI_File_open, comm.handle, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &handle), all_wait();
  be_late(draw(size));
  if (way == 0) CALL(MPI_File_write_at_all, handle, 4 * rank, out, 1, MPI_INT, MPI_STATUS_IGNORE), all_wait();
  if (way == 1) CALL(MPI_File_write_ordered, handle, out, 1, MPI_INT, MPI_STATUS_IGNORE), all_wait();
  MPI_File_close(&handle);
}

/* Each way of doing a thing comes in its turn, so that a short run has them all. */
int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  char name[32];
  snprintf(name, sizeof name, "matched.%d", rank);
  if (size < 2 || size > MOST_RANKS || !(notes = fopen(name, "w"))) MPI_Abort(MPI_COMM_WORLD, 1);
  state = strtoull(argv[1], NULL, 10);
  struct comm world = describe(MPI_COMM_WORLD), comm = world;
  int turn = draw(1000);
  for (int step = 0; step < atoi(argv[2]); step++, turn++) {
    struct comm old = comm;
    comm = describe(make(turn % WAYS, old));
    if (step > 0) MPI_Comm_free(&old.handle);
    if (comm.inter || draw(2)) duplicates(comm);
    for (int i = 0; i < 2; i++) message(comm, (2 * turn + i) % RECEIVES);
    for (int way = 0; way < 4; way++)
      if (comm.inter || way == turn % 4) collective(comm, way);
    one_sided(comm.inter ? world : comm, turn % 5);
    if (turn % 5 == 0) file(comm.inter ? world : comm, turn / 5 % 2);
  }
  fclose(notes);
  MPI_Finalize();
}
