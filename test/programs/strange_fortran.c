/* With -DLIBRARY, an unknown MPI whose Fortran bindings call no C function. It has C's profiling interface (-DWITH_C),
   only Fortran's (-DFORTRAN_ONLY), or none. Otherwise a program that calls it as Fortran would, between parallel
   regions. */
void mpi_init_(int *error);

#ifdef LIBRARY
void mpi_init_(int *error) { *error = 0; }
#if defined(WITH_C)
int PMPI_Get_version(int *version, int *subversion) { return *version = *subversion = 0; }
#elif defined(FORTRAN_ONLY)
void pmpi_init_(int *error) { *error = 0; }
#endif
#else
static void region(void) {
  static volatile int entered;
#pragma omp parallel num_threads(2)
  entered = 1;
}

int main(void) {
  int error = 1;
  region();
  mpi_init_(&error);
  region();
  return error;
}
#endif
