/* The corners of MPI, with a tally of their own. Usage: features CASE, on 2 ranks. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "tally.h"

#if OMPI_MAJOR_VERSION >= 5 || MPI_VERSION >= 4
#define HAS_MPI_4
#endif

static double data[4000], more[4000];
#define OTHER (1 - world_rank)

static void intercommunicator(void) {
  MPI_Comm alone, inter, merged;
  CALL(MPI_Comm_split, MPI_COMM_WORLD, world_rank, 0, &alone);
  CALL(MPI_Intercomm_create, alone, 0, MPI_COMM_WORLD, OTHER, 7, &inter);
  if (world_rank == 0) {
    SEND(1, 40, MPI_Send, data, 5, MPI_DOUBLE, 0, 0, inter);
    MOVE(24, MPI_Bcast, data, 3, MPI_DOUBLE, MPI_ROOT, inter);
    CALL(MPI_Gather, NULL, 99, MPI_DATATYPE_NULL, data, 2, MPI_DOUBLE, MPI_ROOT, inter);
    CALL(MPI_Reduce, more, data, 4, MPI_DOUBLE, MPI_SUM, MPI_ROOT, inter);
  } else {
    RECEIVE(40, MPI_Recv, data, 9, MPI_DOUBLE, MPI_ANY_SOURCE, 0, inter, MPI_STATUS_IGNORE);
    MOVE(24, MPI_Bcast, data, 3, MPI_DOUBLE, 0, inter);
    MOVE(16, MPI_Gather, data, 2, MPI_DOUBLE, NULL, 99, MPI_DATATYPE_NULL, 0, inter);
    MOVE(32, MPI_Reduce, data, more, 4, MPI_DOUBLE, MPI_SUM, 0, inter);
  }
  CALL(MPI_Intercomm_merge, inter, OTHER, &merged); /* world rank 1 comes first */
  if (world_rank == 1) SEND(0, 8, MPI_Send, data, 1, MPI_DOUBLE, 1, 0, merged);
  if (world_rank == 0) RECEIVE(8, MPI_Recv, data, 1, MPI_DOUBLE, 0, 0, merged, MPI_STATUS_IGNORE);
}

/* On a line of two, each rank has one neighbour and one MPI_PROC_NULL. */
static void neighbours(void) {
  MPI_Comm line;
  MPI_Request request;
  int counts[2] = {3, 3}, offsets[2] = {0, 3};
  CALL(MPI_Cart_create, MPI_COMM_WORLD, 1, (int[]){2}, (int[]){0}, 0, &line);
  MOVE(40, MPI_Neighbor_allgather, data, 5, MPI_DOUBLE, more, 5, MPI_DOUBLE, line);
  MOVE(56, MPI_Neighbor_alltoall, data, 7, MPI_DOUBLE, more, 7, MPI_DOUBLE, line);
  MOVE(24, MPI_Ineighbor_alltoallv, data, counts, offsets, MPI_DOUBLE, more, counts, offsets, MPI_DOUBLE, line,
       &request);
  CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
}

static void one_sided(void) {
  MPI_Comm reversed;
  MPI_Win window;
  MPI_Request request;
  long *base, one = 1, old[8];
  CALL(MPI_Comm_split, MPI_COMM_WORLD, 0, -world_rank, &reversed);
  CALL(MPI_Win_allocate, 800, 8, MPI_INFO_NULL, reversed, &base, &window);
  CALL(MPI_Comm_free, &reversed);
  if (world_rank == 0) { /* target 0 is world rank 1 */
    CALL(MPI_Win_lock, MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MOVE(16, MPI_Put, data, 2, MPI_LONG, 0, 0, 2, MPI_LONG, window), flowed(0, 1, 16);
    CALL(MPI_Put, data, 2, MPI_LONG, MPI_PROC_NULL, 0, 2, MPI_LONG, window);
    MOVE(24, MPI_Rget, more, 3, MPI_LONG, 0, 10, 3, MPI_LONG, window, &request), flowed(1, 0, 24);
    CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
    MOVE(8, MPI_Accumulate, &one, 1, MPI_LONG, 0, 20, 1, MPI_LONG, MPI_SUM, window), flowed(0, 1, 8);
    MOVE(16, MPI_Fetch_and_op, &one, old, MPI_LONG, 0, 21, MPI_SUM, window), flowed(0, 1, 8), flowed(1, 0, 8);
    MOVE(32, MPI_Get_accumulate, NULL, 0, MPI_DATATYPE_NULL, old + 1, 4, MPI_LONG, 0, 30, 4, MPI_LONG, MPI_NO_OP,
         window);
    flowed(1, 0, 32);
    CALL(MPI_Win_unlock, 0, window);
  }
  CALL(MPI_Win_free, &window);
}

/* The file ends before the reads do. */
static void files(void) {
  MPI_File file;
  MPI_Request request;
  CALL(MPI_File_open, MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MOVE(400, MPI_File_write_at_all, file, 400 * world_rank, data, 50, MPI_DOUBLE, MPI_STATUS_IGNORE);
  MOVE(80, MPI_File_iwrite_at, file, 800 + 80 * world_rank, data, 10, MPI_DOUBLE, &request);
  CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
  CALL(MPI_File_sync, file);
  CALL(MPI_Barrier, MPI_COMM_WORLD);
  MOVE(160, MPI_File_read_at, file, 800, data, 100, MPI_DOUBLE, MPI_STATUS_IGNORE);
  MOVE(240, MPI_File_iread_at, file, 0, data, 30, MPI_DOUBLE, &request);
  CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
  MOVE(320, MPI_File_read_at_all_begin, file, 320 * world_rank, data, 40, MPI_DOUBLE);
  CALL(MPI_File_read_at_all_end, file, data, MPI_STATUS_IGNORE);
  CALL(MPI_File_close, &file);
}

static void errors(void) {
  MPI_Request requests[2];
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  int failed = !!CALL(MPI_Send, data, 1, MPI_DOUBLE, 99, 0, MPI_COMM_WORLD);
  failed += !!CALL(MPI_Send, data, -1, MPI_DOUBLE, OTHER, 0, MPI_COMM_WORLD);
  failed += !!CALL(MPI_Isend, data, 1, MPI_DATATYPE_NULL, OTHER, 0, MPI_COMM_WORLD, requests);
  failed += !!CALL(MPI_Recv, data, 1, MPI_DOUBLE, 0, 0, MPI_COMM_NULL, MPI_STATUS_IGNORE);
  failed += !!CALL(MPI_Bcast, data, 1, MPI_DOUBLE, -77, MPI_COMM_WORLD);
  failed += !!CALL(MPI_Waitall, -1, requests, MPI_STATUSES_IGNORE);
  failed += !!CALL(MPI_Wait, NULL, MPI_STATUS_IGNORE);
  /* The first receive succeeds, and the second is too short. */
  if (world_rank == 0) {
    SEND(1, 16, MPI_Send, data, 2, MPI_DOUBLE, 1, 1, MPI_COMM_WORLD);
    SEND(1, 80, MPI_Send, data, 10, MPI_DOUBLE, 1, 2, MPI_COMM_WORLD);
    CALL(MPI_Barrier, MPI_COMM_WORLD);
    failed++;
  } else {
    RECEIVE(16, MPI_Irecv, data, 5, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD, &requests[0]);
    CALL(MPI_Irecv, more, 5, MPI_DOUBLE, 0, 2, MPI_COMM_WORLD, &requests[1]);
    CALL(MPI_Barrier, MPI_COMM_WORLD);
    failed += !!CALL(MPI_Waitall, 2, requests, MPI_STATUSES_IGNORE);
  }
  if (failed != 8) MPI_Abort(MPI_COMM_WORLD, 1);
}

/* More requests in one call than a buffer has events, at every alignment with the buffer's end. */
static void many_requests(void) {
  static MPI_Request requests[3000];
  for (int n = 700; n <= 3000; n += 1150) {
    for (int i = 0; i < n; i++) {
      long bytes = 8 * (i % 2);
      if (world_rank == 0) SEND(1, bytes, MPI_Isend, data, i % 2, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, &requests[i]);
      if (world_rank == 1) RECEIVE(bytes, MPI_Irecv, data + i, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[i]);
    }
    CALL(MPI_Waitall, n, requests, MPI_STATUSES_IGNORE);
  }
}

static char *untouched(size_t bytes) {
  return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

/* A broadcast to oneself touches no memory. */
static void past_2_to_the_31(void) {
  MPI_Datatype megabyte;
  CALL(MPI_Type_contiguous, 1 << 20, MPI_BYTE, &megabyte);
  CALL(MPI_Type_commit, &megabyte);
  MOVE(5000L << 20, MPI_Bcast, untouched(5000L << 20), 5000, megabyte, 0, MPI_COMM_SELF);
  CALL(MPI_Type_free, &megabyte);
#if MPI_VERSION >= 4
  MPI_Count counts[2] = {3, 3};
  MOVE(5000000001L, MPI_Bcast_c, untouched(5000000001L), 5000000001L, MPI_BYTE, 0, MPI_COMM_SELF);
  MOVE(48, MPI_Alltoallv_c, data, counts, (MPI_Aint[]){0, 3}, MPI_DOUBLE, more, counts, (MPI_Aint[]){0, 3}, MPI_DOUBLE,
       MPI_COMM_WORLD);
  if (world_rank == 0) SEND(1, 72, MPI_Send_c, data, 9, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
  if (world_rank == 1)
    RECEIVE(72, MPI_Recv_c, untouched(3L << 30), 3L << 30, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#endif
}

/* A status holds its length in two halves. */
static void huge_status(void) {
  MPI_Datatype megabyte;
  CALL(MPI_Type_contiguous, 1 << 20, MPI_BYTE, &megabyte);
  CALL(MPI_Type_commit, &megabyte);
  char *memory = untouched(4100L << 20);
  if (world_rank == 0) {
    SEND(1, 4100L << 20, MPI_Send, memory, 4100, megabyte, 1, 0, MPI_COMM_WORLD);
  } else { /* into one megabyte of memory, mapped over and over */
    FILE *file = tmpfile();
    fseek(file, (1 << 20) - 1, SEEK_SET), fputc(0, file), fflush(file);
    for (long i = 0; i < 4100; i++)
      mmap(memory + (i << 20), 1 << 20, PROT_WRITE, MAP_SHARED | MAP_FIXED, fileno(file), 0);
    RECEIVE(4100L << 20, MPI_Recv, memory, 4100, megabyte, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  CALL(MPI_Type_free, &megabyte);
}

enum { HANDED_OVER = 200 };
static MPI_Request handed[HANDED_OVER];

static void *complete_handed(void *unused) {
  CALL(MPI_Waitall, HANDED_OVER, handed, MPI_STATUSES_IGNORE);
  return unused;
}

static void completed_by_another_thread(void) {
  pthread_t thread;
  for (int i = 0; i < HANDED_OVER; i += 2) {
    RECEIVE(8L * (i % 7), MPI_Irecv, more + 10 * i, 10, MPI_DOUBLE, MPI_ANY_SOURCE, i, MPI_COMM_WORLD, &handed[i]);
    SEND(OTHER, 8L * (i % 7), MPI_Isend, data, i % 7, MPI_DOUBLE, OTHER, i, MPI_COMM_WORLD, &handed[i + 1]);
  }
  pthread_create(&thread, NULL, complete_handed, NULL);
  pthread_join(thread, NULL);
}

enum { THREADS = 4, EXCHANGES = 1500 };

/* Each thread has a size of its own, so a request that is taken for another thread's shows. */
static void *talk_to_self(void *argument) {
  int tag = (intptr_t)argument;
  double in[THREADS];
  for (int i = 0; i < EXCHANGES; i++) {
    MPI_Request requests[2];
    MPI_Irecv(in, THREADS, MPI_DOUBLE, MPI_ANY_SOURCE, tag, MPI_COMM_SELF, &requests[0]);
    MPI_Isend(data, tag + 1, MPI_DOUBLE, 0, tag, MPI_COMM_SELF, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  return NULL;
}

static void threads_at_once(void) {
  pthread_t threads[THREADS];
  for (intptr_t i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, talk_to_self, (void *)i);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < THREADS * EXCHANGES; i++) {
    long bytes = 8 * (i % THREADS + 1);
    counted("MPI_Irecv", bytes)->received += bytes;
    note_send(counted("MPI_Isend", bytes), world_rank, bytes);
    counted("MPI_Waitall", 0);
  }
}

#ifdef HAS_MPI_4
static void persistent_collective(void) {
  MPI_Request request;
  CALL(MPI_Allreduce_init, data, more, 6, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
  for (int i = 0; i < 3; i++) {
    MOVE(48, MPI_Start, &request);
    CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
  }
  CALL(MPI_Request_free, &request);
}

static void partitioned(void) {
  MPI_Request request;
  if (world_rank == 0) CALL(MPI_Psend_init, data, 4, 10, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
  if (world_rank == 1) CALL(MPI_Precv_init, data, 4, 10, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
  for (int round = 0; round < 2; round++) {
    if (world_rank == 0) {
      SEND(1, 320, MPI_Start, &request);
      for (int i = 0; i < 4; i++) CALL(MPI_Pready, i, request);
    } else {
      RECEIVE(320, MPI_Start, &request);
    }
    CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
  }
  CALL(MPI_Request_free, &request);
}

static void nonblocking_exchange(void) {
  MPI_Request request;
  long sent = 8 * (3 + world_rank);
  row_of("MPI_Isendrecv")->received += 8 * (3 + OTHER);
  SEND(OTHER, sent, MPI_Isendrecv, data, 3 + world_rank, MPI_DOUBLE, OTHER, 0, more, 3 + OTHER, MPI_DOUBLE, OTHER, 0,
       MPI_COMM_WORLD, &request);
  CALL(MPI_Wait, &request, MPI_STATUS_IGNORE);
}

static void session(void) {
  MPI_Session session;
  MPI_Group group;
  MPI_Comm comm;
  CALL(MPI_Session_init, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  CALL(MPI_Group_from_session_pset, session, "mpi://WORLD", &group);
  CALL(MPI_Comm_create_from_group, group, "features", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Comm_rank(comm, &world_rank);
  if (world_rank == 0) SEND(1, 40, MPI_Send, data, 5, MPI_DOUBLE, 1, 0, comm);
  if (world_rank == 1) RECEIVE(40, MPI_Recv, data, 9, MPI_DOUBLE, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
  CALL(MPI_Barrier, comm);
  CALL(MPI_Group_free, &group);
  CALL(MPI_Comm_free, &comm);
  CALL(MPI_Session_finalize, &session);
}
#endif

int main(int argc, char **argv) {
#define CASE(name) \
  if (strcmp(argv[1], #name) == 0) name(), known = 1
  int provided, known = 0;
#ifdef HAS_MPI_4
  CASE(session);
  if (known) return write_tally(), 0;
#endif
  int level = strstr(argv[1], "thread") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
  CALL(MPI_Init_thread, &argc, &argv, level, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
  CASE(intercommunicator);
  CASE(neighbours);
  CASE(one_sided);
  CASE(files);
  CASE(errors);
  CASE(many_requests);
  CASE(past_2_to_the_31);
  CASE(huge_status);
  CASE(completed_by_another_thread);
  CASE(threads_at_once);
#ifdef HAS_MPI_4
  CASE(persistent_collective);
  CASE(partitioned);
  CASE(nonblocking_exchange);
#endif
  CALL(MPI_Finalize, );
  write_tally();
  return !known;
}
