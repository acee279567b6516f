/* A serial stand-in for MPI and, with -DCALLER, a plug-in of deep.c that is linked with it. */
#include <dlfcn.h>
#include <stdio.h>

int MPI_Barrier(int comm);

#ifdef CALLER
void work(void *self) { dprintf(1, "stub: %d %d\n", MPI_Barrier(1), ((int (*)(int))dlsym(self, "MPI_Barrier"))(1)); }
#else
int MPI_Barrier(int comm) { return 41 + comm; }
#endif
