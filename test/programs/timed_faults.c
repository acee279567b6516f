/* Programs with one fault that has a time, and the same programs cured.
   Usage: timed_faults CASE fault|cured, on 2 ranks. Work is sleep, but for the routines that samples must find. */
#define _GNU_SOURCE
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "own.h"

#define ROUTINE static __attribute__((noipa)) void

enum { STEPS = 100, MIB = 1 << 20 };
static int rank, fault;
static double x, sum;

static void work(double ms) {
  double start = own_now();
  usleep((useconds_t)(ms * 1000));
  own_add(own_now() - start - ms / 1000, "overslept");
}

/* A macro, so that the samples lie in the routine itself. */
#define COMPUTE(ms)                                            \
  for (double end = own_now() + (ms) / 1000; own_now() < end;) \
    for (volatile int i = 0; i < 10000; i++) continue

ROUTINE step(double ms) {
  work(ms);
  MPI_Allreduce(&x, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

ROUTINE make_mesh(double ms) { COMPUTE(ms); }

ROUTINE checkpoint(double ms) {
  static char field[MIB];
  FILE *file = tmpfile();
  COMPUTE(ms);
  if (!file || fwrite(field, 1, sizeof field, file) != sizeof field || fclose(file)) abort();
}

static void serial_setup(void) {
  make_mesh(!fault ? 50 : rank == 0 ? 700 : 0);
  MPI_Bcast(&x, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  for (int i = 0; i < STEPS; i++) step(6);
}

static void recurring_stall(void) {
  for (int i = 0; i < STEPS; i++) {
    if (fault && rank == 0 && i % 25 == 12) checkpoint(180);
    step(6);
  }
}

static void growing_imbalance(void) {
  for (int i = 0; i < STEPS; i++) step(8 + (!fault ? 0 : rank ? 7.0 : -7.0) * i / STEPS);
}

static void slow_spell(void) {
  for (int i = 0; i < STEPS; i++) step(fault && rank == 1 && i / 20 == 2 ? 36 : 6);
}

/* Cured, the rank takes as much, but all in its set-up. */
static void memory_growth(void) {
  static char *volatile kept;
  if (!fault && rank == 1) kept = memset(malloc(STEPS * MIB), 1, STEPS * MIB);
  MPI_Barrier(MPI_COMM_WORLD);
  for (int i = 0; i < STEPS; i++) {
    if (fault && rank == 1) kept = memset(malloc(MIB), 1, MIB);
    step(12);
  }
  (void)kept;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  fault = strcmp(argv[2], "fault") == 0;
  double start = own_now(), queued = own_queued(own_thread());
  if (strcmp(argv[1], "serial_setup") == 0) serial_setup();
  if (strcmp(argv[1], "recurring_stall") == 0) recurring_stall();
  if (strcmp(argv[1], "growing_imbalance") == 0) growing_imbalance();
  if (strcmp(argv[1], "slow_spell") == 0) slow_spell();
  if (strcmp(argv[1], "memory_growth") == 0) memory_growth();
  own_add(own_now() - start, "runtime");
  own_add(own_queued(own_thread()) - queued, "queued");
  MPI_Finalize();
}
