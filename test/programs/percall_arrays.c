/* Nanoseconds for the calls that take arrays, and for a region's border. One rank. */
#include "percall.h"

enum { REQUESTS = 512 };
static MPI_Request requests[REQUESTS];
static int sent[REQUESTS], received[REQUESTS];

static void post_receives(int count) {
  for (int r = 0; r < count; r++) MPI_Irecv(&received[r], 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[r]);
}

static void post_sends(int count, MPI_Request *into) {
  for (int s = 0; s < count; s++) MPI_Isend(&sent[s], 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &into[s]);
}

/* For one request: its posting, and the call that completes it. */
static void waitany(unsigned i) {
  post_receives(REQUESTS / 2);
  post_sends(REQUESTS / 2, requests + REQUESTS / 2);
  for (int left = REQUESTS, which; left > 0; left--) MPI_Waitany(REQUESTS, requests, &which, MPI_STATUS_IGNORE);
}

static void testany(unsigned i) {
  int which, found;
  MPI_Testany(REQUESTS, requests, &which, &found, MPI_STATUS_IGNORE);
}

static void alltoallv(unsigned i) {
  static const int counts[] = {8}, offsets[] = {0};
  MPI_Alltoallv(sent, counts, offsets, MPI_INT, received, counts, offsets, MPI_INT, MPI_COMM_WORLD);
}

static void border(unsigned i) { MPI_Pcontrol(i % 2 ? -1 : 1, "solve"); }

/* IPM takes 80 microseconds for a border, so there a round is shorter. */
static unsigned borders_of_a_round(void) {
  double start = now();
  for (unsigned i = 0; i < 256; i++) border(i);
  return now() - start > 256 * 20e3 ? 16 : 4096;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  measure("waitany_of_512", waitany, 4, REQUESTS);

  MPI_Request sends[REQUESTS];
  post_receives(REQUESTS);
  measure("testany_of_512", testany, 2048, 1);
  post_sends(REQUESTS, sends);
  MPI_Waitall(REQUESTS, requests, MPI_STATUSES_IGNORE);
  MPI_Waitall(REQUESTS, sends, MPI_STATUSES_IGNORE);

  measure("alltoallv", alltoallv, 4096, 1);
  measure("region_border", border, borders_of_a_round(), 1);
  MPI_Finalize();
}
