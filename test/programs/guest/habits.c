/* Habits of real programs. Usage: habits CASE. What starts with "host:" must not depend on the profiler. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static int rank;
static char result[32];

static void many_sizes(void) {
  static char buffer[200000];
  for (size_t size = 0; size < sizeof buffer; size++) MPI_Bcast(buffer, size, MPI_BYTE, 0, MPI_COMM_SELF);
}

static void nothing(void) { MPI_Barrier(MPI_COMM_WORLD); }

/* ---- The file of results takes the place of a stream, and is open across MPI_Finalize. ---- */

static void closes_stdout(void) {
  fclose(stdout);
  fputs("42\n", fopen(result, "w"));
}

static void reopens_stdout(void) { fputs("42\n", freopen(result, "w", stdout)); }

static void replaces_both(void) {
  int fd = open(result, O_WRONLY | O_CREAT, 0600);
  dup2(fd, 1);
  dup2(fd, 2);
  puts("42");
}

/* ---- Limits ---- */

static void fills_memory(void) {
  void *volatile memory = malloc(3000L << 20);
  printf("host: %d\n", memory != NULL);
}

static void lower(int resource, rlim_t limit) { setrlimit(resource, &(struct rlimit){limit, limit}); }

/* MPI_Finalize still needs a little of malloc. */
static void leave_no_room(int resource) {
  many_sizes();
  MPI_Barrier(MPI_COMM_WORLD);
  lower(resource, 1 << 20);
  many_sizes();
  printf("host: %d\n", mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}

static void lowers_address_space(void) { leave_no_room(RLIMIT_AS); }

static void lowers_data(void) { leave_no_room(RLIMIT_DATA); }

/* The limit does not hold for root. setuid also needs an answer from every thread. */
static void lowers_tasks(void) {
  lower(RLIMIT_NPROC, 1);
  if (geteuid() == 0 && setuid(65534) != 0) abort();
  pid_t child = fork();
  if (child == 0) _exit(0);
  printf("host: %d\n", child > 0);
  many_sizes();
  many_sizes();
}

static void shows_size(void) {
  long pages = 0;
  FILE *status = fopen("/proc/self/statm", "r");
  if (fscanf(status, "%ld", &pages) == 1) printf("figure: %ld\n", pages * getpagesize() >> 20);
  fclose(status);
}

/* ---- Errors ---- */

static int handled;
static void count_error(MPI_Comm *comm, int *code, ...) { (void)comm, (void)code, handled++; }

#define TRY(call) handled = 0, call, printf("host: %d for %s\n", handled, #call)

static void handles_errors(void) {
  MPI_Errhandler handler;
  MPI_Comm comm, stale, copy;
  MPI_Win window, stale_window;
  char byte = 0, *base;
  MPI_Comm_create_errhandler(count_error, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
  MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Barrier(comm);
  stale = comm, stale_window = window;
  MPI_Win_free(&window);
  MPI_Comm_free(&comm);
#ifdef OPEN_MPI /* its handles are pointers, so a freed one may crash */
  stale = MPI_Comm_f2c(12345), stale_window = MPI_Win_f2c(12345);
#endif
  TRY(MPI_Barrier(stale));
  TRY(MPI_Barrier(MPI_COMM_NULL));
  TRY(MPI_Send(&byte, 1, MPI_BYTE, 0, 0, stale));
  TRY(MPI_Bcast(&byte, 1, MPI_BYTE, 0, stale));
  TRY(MPI_Comm_dup(stale, &copy));
  TRY(MPI_Send(&byte, 1, MPI_DATATYPE_NULL, 0, 0, MPI_COMM_WORLD));
  TRY(MPI_Win_fence(0, stale_window));
}

/* No call tells us of this communicator before its first use. */
static void sends_on_an_idup(void) {
  MPI_Comm reversed, comm;
  MPI_Request request;
  char bytes[7] = "";
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
  MPI_Comm_idup(reversed, &comm, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (rank == 0) MPI_Send(bytes, 7, MPI_BYTE, 0, 0, comm);
  if (rank == 1) MPI_Recv(bytes, 7, MPI_BYTE, 1, 0, comm, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
#define CASE(name) \
  if (strcmp(argv[1], #name) == 0) name();
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  snprintf(result, sizeof result, "result%d", rank);
  /* clang-format off */
  CASE(nothing) CASE(closes_stdout) CASE(reopens_stdout) CASE(replaces_both) CASE(fills_memory) CASE(shows_size)
  CASE(lowers_address_space) CASE(lowers_data) CASE(lowers_tasks) CASE(handles_errors) CASE(sends_on_an_idup)
      /* clang-format on */
      fflush(NULL);
  MPI_Finalize();
}
