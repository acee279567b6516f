#include "library.h"

const struct goipm_mpi_library *library;
struct functions mpi;
bool concurrent, tracing, in_order;
#ifdef OPEN_MPI
struct predefined predefined;
#endif

static void *need(void *(*find)(const char *), const char *name, const char **missing) {
  void *found = find(name);
  if (!found) *missing = name;
  return found;
}

void *const *goipm_mpi_shim(const struct goipm_mpi_library *loaded) {
  static void *wrappers[GOIPM_CALLS];
  for (int call = 0; call < GOIPM_CALLS; call++) wrappers[call] = busy_wrappers[call] ?: other_wrappers[call];
  const char *missing = NULL;
  library = loaded;
#define FIND_FUNCTION(name, ...) mpi.name = (int (*)(__VA_ARGS__))need(library->function, "PMPI_" #name, &missing);
  FUNCTIONS(FIND_FUNCTION)
#ifdef OPEN_MPI
#define FIND_VARIABLE(name) predefined.name = need(library->variable, #name, &missing);
  PREDEFINED(FIND_VARIABLE)
#endif
  if (missing) goipm_say("not profiling: this MPI lacks %s; MPI 3.0 or later is needed", missing);
  return missing ? NULL : wrappers;
}

int copy_nothing(MPI_Comm comm, int key, void *state, void *value, void *copy, int *copied) {
  (void)comm, (void)key, (void)state, (void)value, (void)copy;
  *copied = 0;
  return MPI_SUCCESS;
}

int copy_nothing_of_window(MPI_Win win, int key, void *state, void *value, void *copy, int *copied) {
  (void)win;
  return copy_nothing(MPI_COMM_NULL, key, state, value, copy, copied);
}

uint8_t classify_op(MPI_Op op) {
  const MPI_Op known[] = {MPI_SUM, MPI_MAX,  MPI_MIN,  MPI_PROD,   MPI_LAND,   MPI_BAND,    MPI_LOR,
                          MPI_BOR, MPI_LXOR, MPI_BXOR, MPI_MINLOC, MPI_MAXLOC, MPI_REPLACE, MPI_NO_OP};
  uint8_t place = 0;
  while (place < sizeof known / sizeof *known && known[place] != op) place++;
  return place + 1;
}

uint8_t classify_datatype(MPI_Datatype type) {
  const MPI_Datatype known[] = {
      MPI_BYTE,  MPI_CHAR,   MPI_INT,     MPI_LONG, MPI_LONG_LONG,        MPI_UNSIGNED, MPI_UNSIGNED_LONG,
      MPI_FLOAT, MPI_DOUBLE, MPI_INTEGER, MPI_REAL, MPI_DOUBLE_PRECISION, MPI_COMPLEX,  MPI_DOUBLE_COMPLEX};
  uint8_t place = 0;
  while (place < sizeof known / sizeof *known && known[place] != type) place++;
  return place + 1;
}
