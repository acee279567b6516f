/* The rank that is the argument jumps out of a wait for a message that never comes, as the handler of a time-out's
   signal does. The jump is from sched_yield, which an idle Open MPI calls with no lock held. A signal could come
   anywhere. */
#include <mpi.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static jmp_buf escape;
static __thread int waiting;

int sched_yield(void) {
  if (waiting) waiting = 0, longjmp(escape, 1);
  return syscall(SYS_sched_yield);
}

int main(int argc, char **argv) {
  static int word, rank;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &word);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == atoi(argv[1]) && !setjmp(escape))
    waiting = 1, MPI_Recv(&word, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Finalize();
  puts("host: ended");
}
