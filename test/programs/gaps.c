/* Reads the clock without pause, and prints the share of the time that was taken from it.
   Usage: gaps KB_OF_STACK SECONDS */
#include <mpi.h>
#include <sys/resource.h>

#include "own.h"

static const double SHORTEST = 1e-6, LONGEST = 1e-3; /* a longer gap is another process's turn */

__attribute__((noinline)) static double gaps(double seconds) {
  double sum = 0, last = own_now();
  for (double end = last + seconds, now; last < end; last = now) {
    now = own_now();
    if (now - last > SHORTEST && now - last < LONGEST) sum += now - last;
  }
  return sum;
}

__attribute__((noinline)) static double below(int kB, double seconds) {
  volatile char frame[1024];
  frame[0] = 0;
  return (kB > 0 ? below(kB - 1, seconds) : gaps(seconds)) + frame[0];
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  double seconds = atof(argv[2]), sum = 0;
  for (double done = 0, next = 5; done < seconds; done = next, next *= 3) {
    double part = below(atoi(argv[1]), next - done);
    sum += part;
    printf("cost percent_of_first_%.0fs %.4f\n", next, 100 * sum / next);
    if (next >= seconds) printf("cost percent_at_end %.4f\n", 100 * part / (next - done));
  }
  MPI_Finalize();
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("cost peak_MB %.2f\n", (double)usage.ru_maxrss / 1024);
}
