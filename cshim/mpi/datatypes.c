#include "datatypes.h"

#include "wrappers.h"

uint32_t type_generation = 1;

void look_up_type(struct cached_type *cached, MPI_Datatype type) {
  MPI_Count size = 0;
  cached->handle = type;
  cached->generation = __atomic_load_n(&type_generation, __ATOMIC_RELAXED);
  cached->class = type == MPI_DATATYPE_NULL ? 0 : classify_datatype(type);
  cached->size = cached->class && type && mpi.Type_size_x(type, &size) == MPI_SUCCESS && size > 0 ? size : 0;
}

/* By hand, since a datatype that is freed inside another call must leave the caches too. */
int wrap_Type_free(word type) {
  struct call call;
  __atomic_fetch_add(&type_generation, 1, __ATOMIC_RELAXED);
  if (made_by_mpi(GOIPM_MPI_Type_free, false))
    return ((__typeof__(&wrap_Type_free))library->real[GOIPM_MPI_Type_free])(type);
  if (!call_begin(&call, GOIPM_MPI_Type_free, false)) return ((__typeof__(&wrap_Type_free))call.real)(type);
  int result = ((__typeof__(&wrap_Type_free))call.real)(type);
  call_stop(&call);
  call_end(&call);
  return result;
}
