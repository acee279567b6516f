/* Reaches MPI in ways that LD_PRELOAD does not stand in. With -DLIBRARY this is a plug-in; otherwise a program that is
   not linked with MPI unless -DLINKED. Usage: deep lazy|now|dlsym|dlmopen PLUGIN */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#if defined(LIBRARY) || defined(LINKED)
#include <mpi.h>
#endif

#ifdef LIBRARY
static int (*volatile by_pointer)(MPI_Comm) = MPI_Barrier;

void start(void) { MPI_Init(NULL, NULL); }
void finish(void) { MPI_Finalize(); }
MPI_Comm world(void) { return MPI_COMM_WORLD; }

/* 5 barriers. */
void work(void *self) {
  for (int i = 0; i < 3; i++) MPI_Barrier(MPI_COMM_WORLD);
  by_pointer(MPI_COMM_WORLD);
  ((int (*)(MPI_Comm))dlsym(self, "MPI_Barrier"))(MPI_COMM_WORLD);
}
#else
#define CALL(name, ...) ((void *(*)())dlsym(plugin, name))(__VA_ARGS__)

int main(int argc, char **argv) {
  if (argc != 3) return 2;
#ifdef LINKED
  MPI_Init(NULL, NULL);
#endif
  void *plugin = strcmp(argv[1], "lazy") == 0    ? dlopen(argv[2], RTLD_LAZY | RTLD_DEEPBIND)
                 : strcmp(argv[1], "now") == 0   ? dlopen(argv[2], RTLD_NOW | RTLD_DEEPBIND)
                 : strcmp(argv[1], "dlsym") == 0 ? dlopen(argv[2], RTLD_LAZY)
                                                 : dlmopen(LM_ID_NEWLM, argv[2], RTLD_LAZY);
  if (!plugin) return puts(dlerror());
  if (strcmp(argv[1], "dlsym") == 0) {
    CALL("MPI_Init", NULL, NULL);
    for (int i = 0; i < 5; i++) CALL("MPI_Barrier", CALL("world"));
    CALL("MPI_Finalize");
  } else {
#ifdef LINKED
    if (strcmp(argv[1], "dlmopen") != 0) CALL("work", plugin);
    MPI_Finalize();
#else
    CALL("start"), CALL("work", plugin), CALL("finish");
#endif
  }
  int missing = !dlsym(plugin, "MPI_Nothing") && dlerror();
  dprintf(1, "host: %d %d\n", missing, dlsym(RTLD_NEXT, "puts") == dlsym(RTLD_DEFAULT, "puts"));
}
#endif
