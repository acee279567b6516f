/* Finds the ranks that profile. One that has not loaded the library joins no collective of ours, and must get no
   message that its own receives could take. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "goipm_store.h"
#include "job.h"

enum { TAG = 26992, LEVELS = 31 };

/* The ranks that are present; NULL if that cannot be known. */
static int *ranks, count;

void presence_announce(void) { goipm_store_open(); }

static int first_present(long from, long to, int size) {
  for (long rank = from; rank < to && rank < size; rank++)
    if (goipm_store_has((int)rank)) return (int)rank;
  return -1;
}

/* Marks the ranks that are present. Blocks of ranks merge in pairs, each spoken for by its first rank that is present,
   so that in a whole job no rank asks the store more than once for each level. */
static void take_roll(MPI_Comm everyone, int rank, int size, char *present) {
  int children[LEVELS], taken = 0, parent = -1;
  present[rank] = 1;
  for (long half = 1; half < size && parent < 0; half *= 2) {
    long own = rank & ~(half - 1), other = own ^ half;
    int partner = first_present(other, other + half, size);
    if (partner < 0) continue;
    long upper = own > other ? own : other;
    int length = (int)(upper + half < size ? half : size - upper);
    if (partner < rank) {
      mpi.Send(present + upper, length, MPI_BYTE, parent = partner, TAG, everyone);
    } else {
      mpi.Recv(present + upper, length, MPI_BYTE, children[taken++] = partner, TAG, everyone, MPI_STATUS_IGNORE);
    }
  }
  if (parent >= 0) mpi.Recv(present, size, MPI_BYTE, parent, TAG, everyone, MPI_STATUS_IGNORE);
  while (taken > 0) mpi.Send(present, size, MPI_BYTE, children[--taken], TAG, everyone);
}

/* Not through goipm_say, since rank 0 may be among the absent. */
static void report_absent(int size, int first_absent) {
  char line[512];
  int length =
      snprintf(line, sizeof line,
               "goipm: only %d of %d ranks are profiled, and rank %d is the first that is not. Every rank needs "
               "libgoipm.so in LD_PRELOAD, at a path that its host has, and no IPM_OFF: set it before mpirun, "
               "or use mpirun -x LD_PRELOAD, mpiexec -genvall or srun --export=ALL\n",
               count, size, first_absent);
  goipm_print(STDERR_FILENO, line, (size_t)length);
}

/* Nor this, since an unknown launcher may name its ranks in variables that goipm_say does not know. */
static void report_no_store(void) {
  static const char line[] =
      "goipm: this launcher cannot tell whether every rank is profiled, so each writes a log of its own, and goipm "
      "parse merges them. If LD_PRELOAD reaches every rank, set IPM_ALL_RANKS=1 to get one log\n";
  goipm_print(STDERR_FILENO, line, sizeof line - 1);
}

static MPI_Comm duplicate(MPI_Comm everyone) {
  MPI_Comm ours;
  return mpi.Comm_dup(everyone, &ours) == MPI_SUCCESS ? ours : MPI_COMM_NULL;
}

static MPI_Comm of_some(MPI_Comm everyone) {
  MPI_Group all, some;
  MPI_Comm ours = MPI_COMM_NULL;
  if (mpi.Comm_group(everyone, &all) != MPI_SUCCESS) return ours;
  if (mpi.Group_incl(all, count, ranks, &some) == MPI_SUCCESS) {
    if (mpi.Comm_create_group(everyone, some, TAG, &ours) != MPI_SUCCESS) ours = MPI_COMM_NULL;
    mpi.Group_free(&some);
  }
  mpi.Group_free(&all);
  return ours;
}

static void find_ranks(MPI_Comm everyone, int rank, int size) {
  /* Without these few bytes MPI itself could not have started. */
  if (!goipm_store_close(size) || !(ranks = calloc((size_t)size, sizeof *ranks + 1))) return;
  char *present = (char *)(ranks + size);
  take_roll(everyone, rank, size, present);
  for (int other = 0; other < size; other++)
    if (present[other]) ranks[count++] = other;
  if (count < size && rank == ranks[0]) report_absent(size, (int)strnlen(present, (size_t)size));
}

MPI_Comm presence_join(MPI_Comm everyone) {
  static bool asked; /* MPI_Init may follow a session */
  int rank = 0, size = 1;
  mpi.Comm_rank(everyone, &rank);
  mpi.Comm_size(everyone, &size);
  if (!asked) find_ranks(everyone, rank, size);
  asked = true;
  goipm_store_release();
  if (ranks && count < size) return of_some(everyone);
  if (ranks || size == 1 || goipm_setting_is_on("IPM_ALL_RANKS")) return duplicate(everyone);
  if (rank == 0) report_no_store();
  return MPI_COMM_NULL;
}
