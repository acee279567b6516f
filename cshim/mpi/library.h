/* The MPI library that the application has loaded. The shim links to none: Python loads it with local scope, and
   one shim serves all releases that share an ABI. Its functions are called as mpi.Comm_rank(...). */
#ifndef GOIPM_LIBRARY_H
#define GOIPM_LIBRARY_H

#include "goipm_core.h"
#include "goipm_mpi.h"

#ifdef GOIPM_STANDARD_ABI
#include "standard_abi.h"
#else
#include <mpi.h>
#endif

#pragma GCC visibility push(hidden)

#ifdef OPEN_MPI
/* Open MPI's constants are addresses in the library, so they are looked up. */
// clang-format off
#define PREDEFINED(X) \
  X(ompi_mpi_comm_null) X(ompi_mpi_comm_world) X(ompi_mpi_comm_self) X(ompi_mpi_group_null) X(ompi_mpi_win_null) \
  X(ompi_request_null) X(ompi_mpi_errors_return) X(ompi_mpi_datatype_null) \
  X(ompi_mpi_op_sum) X(ompi_mpi_op_max) X(ompi_mpi_op_min) X(ompi_mpi_op_prod) X(ompi_mpi_op_land) X(ompi_mpi_op_band) \
  X(ompi_mpi_op_lor) X(ompi_mpi_op_bor) X(ompi_mpi_op_lxor) X(ompi_mpi_op_bxor) X(ompi_mpi_op_minloc) \
  X(ompi_mpi_op_maxloc) X(ompi_mpi_op_replace) X(ompi_mpi_op_no_op) \
  X(ompi_mpi_byte) X(ompi_mpi_char) X(ompi_mpi_int) X(ompi_mpi_long) X(ompi_mpi_long_long_int) X(ompi_mpi_unsigned) \
  X(ompi_mpi_unsigned_long) X(ompi_mpi_float) X(ompi_mpi_double) X(ompi_mpi_integer) X(ompi_mpi_real) \
  X(ompi_mpi_dblprec) X(ompi_mpi_cplex) X(ompi_mpi_dblcplex)
// clang-format on
#define ADDRESS(name) void *name;
extern struct predefined { PREDEFINED(ADDRESS) } predefined;
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, name) ((type)predefined.name)
#endif

/* An argument that is only passed on; see cmd/genwrap/parameters.go. */
typedef uintptr_t word;

typedef int comm_copier(MPI_Comm, int, void *, void *, void *, int *);
typedef int win_copier(MPI_Win, int, void *, void *, void *, int *);
typedef int comm_deleter(MPI_Comm, int, void *, void *);
typedef int win_deleter(MPI_Win, int, void *, void *);

// clang-format off
#define FUNCTIONS(X) \
  X(Query_thread, int *) \
  X(Error_class, int, int *) \
  X(Comm_rank, MPI_Comm, int *) \
  X(Comm_size, MPI_Comm, int *) \
  X(Comm_test_inter, MPI_Comm, int *) \
  X(Comm_group, MPI_Comm, MPI_Group *) \
  X(Comm_remote_group, MPI_Comm, MPI_Group *) \
  X(Comm_dup, MPI_Comm, MPI_Comm *) \
  X(Comm_create_group, MPI_Comm, MPI_Group, int, MPI_Comm *) \
  X(Comm_free, MPI_Comm *) \
  X(Comm_get_parent, MPI_Comm *) \
  X(Comm_set_errhandler, MPI_Comm, MPI_Errhandler) \
  X(Comm_create_keyval, comm_copier *, comm_deleter *, int *, void *) \
  X(Comm_set_attr, MPI_Comm, int, void *) \
  X(Win_get_group, MPI_Win, MPI_Group *) \
  X(Win_create_keyval, win_copier *, win_deleter *, int *, void *) \
  X(Win_set_attr, MPI_Win, int, void *) \
  X(Group_rank, MPI_Group, int *) \
  X(Group_size, MPI_Group, int *) \
  X(Group_compare, MPI_Group, MPI_Group, int *) \
  X(Group_incl, MPI_Group, int, const int *, MPI_Group *) \
  X(Group_translate_ranks, MPI_Group, int, const int *, MPI_Group, int *) \
  X(Group_free, MPI_Group *) \
  X(Topo_test, MPI_Comm, int *) \
  X(Cartdim_get, MPI_Comm, int *) \
  X(Cart_shift, MPI_Comm, int, int, int *, int *) \
  X(Graph_neighbors_count, MPI_Comm, int, int *) \
  X(Dist_graph_neighbors_count, MPI_Comm, int *, int *, int *) \
  X(Type_size_x, MPI_Datatype, MPI_Count *) \
  X(Get_elements_x, const MPI_Status *, MPI_Datatype, MPI_Count *) \
  X(Get_count, const MPI_Status *, MPI_Datatype, int *) \
  X(Test_cancelled, const MPI_Status *, int *) \
  X(Send, const void *, int, MPI_Datatype, int, int, MPI_Comm) \
  X(Isend, const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *) \
  X(Request_free, MPI_Request *) \
  X(Probe, int, int, MPI_Comm, MPI_Status *) \
  X(Recv, void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Status *) \
  X(Bcast, void *, int, MPI_Datatype, int, MPI_Comm) \
  X(Allreduce, const void *, void *, int, MPI_Datatype, MPI_Op, MPI_Comm)
// clang-format on
#define POINTER(name, ...) int (*name)(__VA_ARGS__);
extern struct functions { FUNCTIONS(POINTER) } mpi;

/* For functions that are not among those: library->function("PMPI_Barrier"). */
extern const struct goipm_mpi_library *library;

/* Whether several threads may be in MPI at once, whether IPM_TRACE is on, and whether a module needs each call and
   each completion as an event of its own. Set when MPI starts. */
extern bool concurrent, tracing, in_order;

/* Each function is in one of these. */
extern void *const busy_wrappers[GOIPM_CALLS], *const other_wrappers[GOIPM_CALLS];

/* A duplicate gets none of our attributes. Open MPI takes no null pointer for that. */
comm_copier copy_nothing;
win_copier copy_nothing_of_window;

/* Places in record/mpicall's lists. */
uint8_t classify_op(MPI_Op op);
uint8_t classify_datatype(MPI_Datatype type);

#pragma GCC visibility pop

#endif
