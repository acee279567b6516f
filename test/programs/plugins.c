/* Does what its arguments say, in order. Rank 0 alone changes files.
     open PATH | work MILLISECONDS | close | remove PATH | move FROM TO | cd FOLDER | rounds N, of all before */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void change(int rank, const char *from, const char *to) {
  int word = 0;
#line 300
  MPI_Allreduce(MPI_IN_PLACE, &word, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0 && (to ? rename(from, to) : unlink(from)) != 0) abort();
  MPI_Bcast(&word, 1, MPI_INT, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
  int rank, round = 1;
  void *plugin = NULL;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (char **word = argv + 1; *word; word++) {
    if (!strcmp(*word, "open")) {
      if (!(plugin = dlopen(*++word, RTLD_NOW))) abort();
    } else if (!strcmp(*word, "work")) {
      ((void (*)(int))dlsym(plugin, "work"))(atoi(*++word));
    } else if (!strcmp(*word, "close")) {
      dlclose(plugin);
    } else if (!strcmp(*word, "remove")) {
      change(rank, *++word, NULL);
    } else if (!strcmp(*word, "move")) {
      change(rank, word[1], word[2]);
      word += 2;
    } else if (!strcmp(*word, "rounds")) {
      if (round++ < atoi(*++word)) word = argv;
    } else if (chdir(*++word) != 0) {
      abort();
    }
  }
  return MPI_Finalize();
}
