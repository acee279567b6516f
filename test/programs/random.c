/* A random, legal MPI program that keeps its own tally. Usage: random SEED STEPS, on 3 ranks.
   Every rank draws the same numbers, so all know what each does. */
#include <stdlib.h>

#include "tally.h"

enum { RANKS = 3, MOST = 40, WIDEST = 64 };
static char out[RANKS * MOST * WIDEST], in[4][2 * RANKS * MOST * WIDEST];
static unsigned long long state;

static int draw(int below) {
  state = state * 6364136223846793005ULL + 1442695040888963407ULL;
  return (state >> 33) % below;
}

/* The step's communicator, its members as world ranks, and its datatype. Freed handles come back for the next. */
static MPI_Comm comm;
static MPI_Datatype type;
static int members[RANKS], me, width;

static void choose_comm(void) {
  int shift = draw(RANKS), reversed = draw(2);
  if (comm != MPI_COMM_WORLD) CALL(MPI_Comm_free, &comm);
  if (draw(4) == 0) shift = reversed = 0;
  for (int world = 0; world < RANKS; world++) {
    int local = ((reversed ? RANKS - world : world) + shift) % RANKS;
    members[local] = world;
    if (world == world_rank) me = local;
  }
  comm = MPI_COMM_WORLD;
  if (shift || reversed) CALL(MPI_Comm_split, MPI_COMM_WORLD, 0, me, &comm);
}

static void choose_type(void) {
  if (type != MPI_DOUBLE) CALL(MPI_Type_free, &type);
  int blocks = draw(4);
  type = MPI_DOUBLE, width = 8;
  if (!blocks) return;
  CALL(MPI_Type_vector, blocks, 1, 2, MPI_DOUBLE, &type);
  CALL(MPI_Type_commit, &type);
  width = 8 * blocks;
}

static void finish(int how, int n, MPI_Request *requests) {
  MPI_Status kept[4], *one = how & 8 ? kept : MPI_STATUS_IGNORE, *all = how & 8 ? kept : MPI_STATUSES_IGNORE;
  int flag = 0, place = 0, count = 0, places[4];
  switch (how % 8) {
    case 0:
      for (int i = 0; i < n; i++) CALL(MPI_Wait, &requests[i], one);
      break;
    case 1:
      CALL(MPI_Waitall, n, requests, all);
      break;
    case 2:
      while (place != MPI_UNDEFINED) CALL(MPI_Waitany, n, requests, &place, one);
      break;
    case 3:
      while (count != MPI_UNDEFINED) CALL(MPI_Waitsome, n, requests, &count, places, all);
      break;
    case 4:
      for (int i = 0; i < n; i += flag) CALL(MPI_Test, &requests[i], &flag, one);
      break;
    case 5:
      while (!flag) CALL(MPI_Testall, n, requests, &flag, all);
      break;
    case 6:
      while (!flag || place != MPI_UNDEFINED) CALL(MPI_Testany, n, requests, &place, &flag, one);
      break;
    default:
      while (count != MPI_UNDEFINED) CALL(MPI_Testsome, n, requests, &count, places, all);
  }
}

static void send_one(int way, int how, int to, int count, int tag) {
  MPI_Request request;
  long bytes = (long)count * width;
  switch (way) {
    case 0:
      SEND(members[to], bytes, MPI_Send, out, count, type, to, tag, comm);
      return;
    case 1:
      SEND(members[to], bytes, MPI_Ssend, out, count, type, to, tag, comm);
      return;
    case 2:
      SEND(members[to], bytes, MPI_Isend, out, count, type, to, tag, comm, &request);
      break;
    case 3:
      SEND(members[to], bytes, MPI_Issend, out, count, type, to, tag, comm, &request);
      break;
    case 4:
      SEND(members[to], bytes, MPI_Isend, out, count, type, to, tag, comm, &request);
      CALL(MPI_Request_free, &request);
      return;
    default:
      CALL(MPI_Send_init, out, count, type, to, tag, comm, &request);
      SEND(members[to], bytes, MPI_Start, &request);
      finish(how, 1, &request);
      CALL(MPI_Request_free, &request);
      return;
  }
  finish(how, 1, &request);
}

static void receive_one(int way, int how, int from, int count, int tag) {
  MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  MPI_Message message;
  long bytes = (long)count * width;
  int flag = 0;
  switch (way) {
    case 0:
      CALL(MPI_Probe, from, tag, comm, MPI_STATUS_IGNORE);
      RECEIVE(bytes, MPI_Recv, in[0], MOST, type, from, tag, comm, MPI_STATUS_IGNORE);
      return;
    case 1:
      CALL(MPI_Mprobe, from, tag, comm, &message, MPI_STATUS_IGNORE);
      RECEIVE(bytes, MPI_Mrecv, in[0], MOST, type, &message, MPI_STATUS_IGNORE);
      return;
    case 2:
      while (!flag) CALL(MPI_Improbe, from, tag, comm, &flag, &message, MPI_STATUS_IGNORE);
      RECEIVE(bytes, MPI_Imrecv, in[0], MOST, type, &message, &requests[1]);
      break;
    case 3:
      CALL(MPI_Recv_init, in[0], MOST, type, from, tag, comm, &requests[1]);
      RECEIVE(bytes, MPI_Startall, 1, &requests[1]);
      finish(how, 2, requests);
      CALL(MPI_Wait, &requests[1], MPI_STATUS_IGNORE); /* inactive by now */
      CALL(MPI_Request_free, &requests[1]);
      return;
    case 4:
      RECEIVE(bytes, MPI_Irecv, in[0], MOST, type, from, tag, comm, &requests[0]);
      while (!flag) CALL(MPI_Request_get_status, requests[0], &flag, MPI_STATUS_IGNORE);
      if (how & 1) CALL(MPI_Request_free, &requests[0]);
      break;
    default:
      RECEIVE(bytes, MPI_Irecv, in[0], MOST, type, from, tag, comm, &requests[1]);
  }
  finish(how, 2, requests);
}

static void one_message(int tag) {
  int from = draw(RANKS), to = (from + 1 + draw(RANKS - 1)) % RANKS, count = draw(MOST);
  int sending = draw(6), receiving = draw(7), how = draw(16), wild = draw(2);
  if (me == from) send_one(sending, how, to, count, tag);
  if (me == to) receive_one(receiving, how, wild ? MPI_ANY_SOURCE : from, count, tag);
}

/* A chain whose ends talk to MPI_PROC_NULL. */
static void chain(int tag) {
  int count = draw(MOST), way = draw(3), how = draw(16);
  int next = me < RANKS - 1 ? me + 1 : MPI_PROC_NULL, last = me > 0 ? me - 1 : MPI_PROC_NULL;
  long sent = next == MPI_PROC_NULL ? 0 : (long)count * width, got = last == MPI_PROC_NULL ? 0 : (long)count * width;
  const char *sender = way == 0 ? "MPI_Sendrecv" : way == 1 ? "MPI_Sendrecv_replace" : "MPI_Isend";
  MPI_Request requests[2];
  if (next != MPI_PROC_NULL) note_send(row_of(sender), members[next], sent);
  if (way < 2) row_of(sender)->received += got;
  if (way == 0) {
    MOVE(sent, MPI_Sendrecv, out, count, type, next, tag, in[0], MOST, type, last, tag, comm, MPI_STATUS_IGNORE);
  } else if (way == 1) {
    MOVE(sent, MPI_Sendrecv_replace, in[0], count, type, next, tag, last, tag, comm, MPI_STATUS_IGNORE);
  } else {
    RECEIVE(got, MPI_Irecv, in[0], MOST, type, last, tag, comm, &requests[0]);
    MOVE(sent, MPI_Isend, out, count, type, next, tag, comm, &requests[1]);
    finish(how, 2, requests);
  }
}

static void cancelled(int tag) {
  MPI_Request request;
  CALL(MPI_Irecv, in[0], MOST, type, draw(2) ? MPI_ANY_SOURCE : 0, tag, comm, &request);
  CALL(MPI_Cancel, &request);
  finish(draw(16), 1, &request);
}

/* The communicator and the datatype are freed while a wildcard receive is open. */
static void outlives(int tag) {
  MPI_Request requests[2];
  int count = draw(MOST), next = (me + 1) % RANKS;
  RECEIVE((long)count * width, MPI_Irecv, in[0], MOST, type, MPI_ANY_SOURCE, tag, comm, &requests[0]);
  SEND(members[next], (long)count * width, MPI_Isend, out, count, type, next, tag, comm, &requests[1]);
  choose_comm();
  choose_type();
  finish(draw(16), 2, requests);
}

#define COLLECTIVE(bytes, blocking, nonblocking, ...) \
  if (how < 0) {                                      \
    MOVE(bytes, blocking, __VA_ARGS__);               \
  } else {                                            \
    MOVE(bytes, nonblocking, __VA_ARGS__, &request);  \
    finish(how, 1, &request);                         \
  }                                                   \
  break

/* Arguments that the standard ignores are null, or nonsense. */
static void collective(void) {
  int how = draw(2) ? -1 : draw(16), root = draw(RANKS), count = 1 + draw(MOST - 1), in_place = draw(2);
  int counts[RANKS], offsets[RANKS], bytes[RANKS], mine[RANKS], theirs[RANKS], all = 0, my_sum = 0;
  for (int i = 0; i < RANKS; i++) all += counts[i] = 1 + draw(MOST / 2 - 1), offsets[i] = i * MOST;
  for (int i = 0; i < RANKS; i++) my_sum += mine[i] = theirs[i] = counts[me] + counts[i], bytes[i] = i * MOST * WIDEST;
  MPI_Datatype none = MPI_DATATYPE_NULL, types[RANKS] = {type, type, type};
  MPI_Request request;
  int is_root = me == root, root_in_place = in_place && is_root;
  long block = (long)count * width, own = (long)counts[me] * width;
  switch (draw(15)) {
    case 0:
      COLLECTIVE(0, MPI_Barrier, MPI_Ibarrier, comm);
    case 1:
      COLLECTIVE(block, MPI_Bcast, MPI_Ibcast, in[0], count, type, root, comm);
    case 2:
      COLLECTIVE(4L * count, MPI_Allreduce, MPI_Iallreduce, in_place ? MPI_IN_PLACE : out, in[0], count, MPI_INT,
                 MPI_MAX, comm);
    case 3:
      COLLECTIVE(4L * count, MPI_Reduce, MPI_Ireduce, out, is_root ? in[0] : NULL, count, MPI_INT, MPI_BOR, root, comm);
    case 4:
      COLLECTIVE(4L * count, MPI_Scan, MPI_Iscan, out, in[0], count, MPI_INT, MPI_SUM, comm);
    case 5:
      COLLECTIVE(block, MPI_Gather, MPI_Igather, root_in_place ? MPI_IN_PLACE : out, root_in_place ? 99 : count,
                 root_in_place ? none : type, in[0], is_root ? count : 99, is_root ? type : none, root, comm);
    case 6:
      COLLECTIVE(own, MPI_Gatherv, MPI_Igatherv, root_in_place ? MPI_IN_PLACE : out, root_in_place ? 99 : counts[me],
                 root_in_place ? none : type, in[0], is_root ? counts : NULL, is_root ? offsets : NULL,
                 is_root ? type : none, root, comm);
    case 7:
      COLLECTIVE(block, MPI_Scatter, MPI_Iscatter, out, is_root ? count : 99, is_root ? type : none,
                 root_in_place ? MPI_IN_PLACE : in[0], root_in_place ? 99 : count, root_in_place ? none : type, root,
                 comm);
    case 8:
      COLLECTIVE(own, MPI_Scatterv, MPI_Iscatterv, out, is_root ? counts : NULL, is_root ? offsets : NULL,
                 is_root ? type : none, root_in_place ? MPI_IN_PLACE : in[0], root_in_place ? 99 : counts[me],
                 root_in_place ? none : type, root, comm);
    case 9:
      COLLECTIVE(own, MPI_Allgatherv, MPI_Iallgatherv, in_place ? MPI_IN_PLACE : out, in_place ? 99 : counts[me],
                 in_place ? none : type, in[0], counts, offsets, type, comm);
    case 10:
      COLLECTIVE(RANKS * block, MPI_Alltoall, MPI_Ialltoall, in_place ? MPI_IN_PLACE : out, in_place ? 99 : count,
                 in_place ? none : type, in[0], count, type, comm);
    case 11:
      COLLECTIVE((long)my_sum * width, MPI_Alltoallv, MPI_Ialltoallv, out, mine, offsets, type, in[0], theirs, offsets,
                 type, comm);
    case 12:
      COLLECTIVE((long)my_sum * width, MPI_Alltoallw, MPI_Ialltoallw, out, mine, bytes, types, in[0], theirs, bytes,
                 types, comm);
    case 13:
      COLLECTIVE(4L * all, MPI_Reduce_scatter, MPI_Ireduce_scatter, out, in[0], counts, MPI_INT, MPI_SUM, comm);
    default:
      COLLECTIVE(4L * RANKS * count, MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, out, in[0], count, MPI_INT,
                 MPI_SUM, comm);
  }
}

int main(int argc, char **argv) {
  CALL(MPI_Init, &argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
  state = strtoull(argv[1], NULL, 10);
  comm = MPI_COMM_WORLD, type = MPI_DOUBLE;
  for (int step = 0; step < atoi(argv[2]); step++) {
    if (step == 0 || draw(12) == 0) choose_comm();
    if (step == 0 || draw(3) == 0) choose_type();
    int kind = draw(20);
    if (kind < 10) {
      one_message(step);
    } else if (kind < 12) {
      chain(step);
    } else if (kind == 12) {
      cancelled(step);
    } else if (kind == 13) {
      outlives(step);
    } else {
      collective();
    }
  }
  if (type != MPI_DOUBLE) CALL(MPI_Type_free, &type);
  CALL(MPI_Barrier, MPI_COMM_WORLD);
  CALL(MPI_Finalize, );
  write_tally();
}
