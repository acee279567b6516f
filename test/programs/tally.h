/* A program's own count of its MPI calls, from what it knows it has done. Each rank writes the file tally.RANK. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { MOST_RANKS = 8 };
static struct row {
  const char *name;
  long count, bytes, sent, received;
} rows[200];
static long messages[MOST_RANKS][MOST_RANKS], traffic[MOST_RANKS][MOST_RANKS];
static int world_rank;

static struct row *row_of(const char *name) {
  struct row *row = rows;
  while (row->name && strcmp(row->name, name)) row++;
  row->name = name;
  return row;
}

static struct row *counted(const char *name, long bytes) {
  struct row *row = row_of(name);
  row->count++;
  row->bytes += bytes;
  return row;
}

static void flowed(int from, int to, long bytes) {
  messages[from][to]++;
  traffic[from][to] += bytes;
}

static void note_send(struct row *row, int to, long bytes) {
  row->sent += bytes;
  flowed(world_rank, to, bytes);
}

#define CALL(name, ...) (counted(#name, 0), name(__VA_ARGS__))
#define MOVE(bytes, name, ...) (counted(#name, bytes), name(__VA_ARGS__))
#define SEND(to, bytes, name, ...) (note_send(counted(#name, bytes), to, bytes), name(__VA_ARGS__))
#define RECEIVE(bytes, name, ...) (counted(#name, bytes)->received += (bytes), name(__VA_ARGS__))

static void write_tally(void) {
  char name[32];
  snprintf(name, sizeof name, "tally.%d", world_rank);
  FILE *file = fopen(name, "w");
  for (struct row *row = rows; row->name; row++)
    fprintf(file, "%s %ld %ld %ld %ld\n", row->name, row->count, row->bytes, row->sent, row->received);
  for (int from = 0; from < MOST_RANKS; from++)
    for (int to = 0; to < MOST_RANKS; to++)
      if (messages[from][to]) fprintf(file, "link %d %d %ld %ld\n", from, to, messages[from][to], traffic[from][to]);
  fclose(file);
}
