/* Asks in every way which functions there are, as mpi4py 4 does, and uses those. It is built as a program, as a library
   and as a plug-in, with MPI and without. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

#define NAMES(X) X(MPI_Init) X(MPI_Finalize) X(PMPI_Send) X(MPI_Bcast_c) X(MPI_Session_init) X(mpi_send_) X(PMIx_Fence)
#define WEAK(name) extern int name() __attribute__((weak));
NAMES(WEAK)

static int (*volatile in_data)() = MPI_Bcast_c;

void ask(void) {
#define ANSWER(name) printf("host: " #name " %d %d\n", name != NULL, dlsym(RTLD_DEFAULT, #name) != NULL);
  NAMES(ANSWER)
  printf("host: in data %d\n", in_data != NULL);
  fflush(stdout);
}

__attribute__((constructor)) static void ask_first(void) { ask(); }

void start(void) {
  if (MPI_Init) MPI_Init(NULL, NULL);
}

void finish(void) {
  if (MPI_Finalize) MPI_Finalize();
}

int main(void) {
  start();
  ask();
  finish();
}
