/* Counts how often regions whose names are no constants make the profiler take the dynamic linker's lock. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <mpi.h>

#include "own.h"

static __thread int searches;

int dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data) {
  searches++;
  return ((__typeof__(dl_iterate_phdr) *)dlsym(RTLD_NEXT, "dl_iterate_phdr"))(visit, data);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  char on_stack[] = "on the stack", *on_heap = strdup("on the heap");
  searches = 0;
  for (int i = 0; i < 500000; i++) {
    const char *name = i % 2 ? on_stack : on_heap;
    MPI_Pcontrol(1, name);
    MPI_Pcontrol(-1, name);
  }
  own_add(searches, "searches");
  free(on_heap);
  MPI_Finalize();
}
