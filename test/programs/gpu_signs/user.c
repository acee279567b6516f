/* Opens the libraries that its arguments name, after MPI_Init. With LAUNCH it can call that function, and does unless
   NEVER is set. With KERNELS it holds what nvcc leaves in a program that has kernels. */
#include <dlfcn.h>
#include <stdlib.h>

#ifdef KERNELS
static const unsigned code[4] = {0xba55ed50};
__attribute__((used, section(".nvFatBinSegment"))) static struct {
  int magic, version;
  const void *code, *unused;
} record = {0x466243b1, 1, code, 0};
char data[100000] = {1};
#endif

#ifndef LIBRARY
#include <mpi.h>

int main(int count, char **arguments) {
  MPI_Init(&count, &arguments);
  for (int i = 1; i < count; i++) {
    void *library = dlopen(arguments[i], RTLD_NOW);
    if (!library) return 1;
    int (*start_opencl)(unsigned, void *, unsigned *) = dlsym(library, "clGetPlatformIDs");
    if (start_opencl) start_opencl(0, NULL, &(unsigned){0});
  }
#ifdef LAUNCH
  extern int LAUNCH(void);
  if (!getenv("NEVER")) LAUNCH();
#endif
  return MPI_Finalize();
}
#endif
