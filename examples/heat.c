/* Heat flows through a plate that is cut into strips, one for each rank. The strips are uneven on purpose, so that
   goipm has something to find: run it with the argument "even" to see the finding go. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMNS = 1024, ROWS_PER_RANK = 600, STEPS = 1500 };
typedef double row[COLUMNS];

static void exchange_edges(row *plate, int rows, int above, int below) {
  MPI_Request requests[4];
  MPI_Irecv(plate[0], COLUMNS, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(plate[rows + 1], COLUMNS, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Isend(plate[1], COLUMNS, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(plate[rows], COLUMNS, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[3]);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

/* Returns the heat in the strip. */
static double diffuse(row *from, row *to, int rows) {
  double heat = 0;
  for (int i = 1; i <= rows; i++)
    for (int j = 1; j < COLUMNS - 1; j++)
      heat += to[i][j] = (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]) / 4;
  return heat;
}

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int even = argc > 1 && strcmp(argv[1], "even") == 0;
  int rows = even ? ROWS_PER_RANK : ROWS_PER_RANK * (2 * rank + 1) / ranks + 1;
  row *plate = calloc(rows + 2, sizeof(row)), *next = calloc(rows + 2, sizeof(row));
  if (!plate || !next) MPI_Abort(MPI_COMM_WORLD, 1);
  for (int i = 1; i <= rows; i++)
    for (int j = 0; j < COLUMNS; j++) plate[i][j] = next[i][j] = j == 0 ? 100 : 20;

  double heat = 0;
  for (int step = 0; step < STEPS; step++) {
    MPI_Pcontrol(1, "exchange");
    exchange_edges(plate, rows, rank > 0 ? rank - 1 : MPI_PROC_NULL, rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL);
    MPI_Pcontrol(-1, "exchange");

    MPI_Pcontrol(1, "diffuse");
    heat = diffuse(plate, next, rows);
    MPI_Pcontrol(-1, "diffuse");
    row *last = plate;
    plate = next, next = last;
  }
  MPI_Allreduce(MPI_IN_PLACE, &heat, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("heat after %d steps: %.6g\n", STEPS, heat);
  MPI_Finalize();
}
