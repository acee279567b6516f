/* The entry points that we stand in front of, for C and for assembly. */
#ifndef GOIPM_OPENMP_ENTRIES_H
#define GOIPM_OPENMP_ENTRIES_H

/* clang-format off */

/* X(name, version in libgomp). These have something to tell OMPT, so they are also taken under LLVM's version. */
#define GOIPM_OMP_SHARED(X) \
  X(GOMP_parallel, GOMP_4.0) \
  X(GOMP_parallel_sections, GOMP_4.0) \
  X(GOMP_parallel_reductions, GOMP_5.0) \
  X(GOMP_parallel_loop_static, GOMP_4.0) \
  X(GOMP_parallel_loop_dynamic, GOMP_4.0) \
  X(GOMP_parallel_loop_guided, GOMP_4.0) \
  X(GOMP_parallel_loop_runtime, GOMP_4.0) \
  X(GOMP_parallel_loop_nonmonotonic_dynamic, GOMP_4.5) \
  X(GOMP_parallel_loop_nonmonotonic_guided, GOMP_4.5) \
  X(GOMP_parallel_loop_nonmonotonic_runtime, GOMP_5.0) \
  X(GOMP_parallel_loop_maybe_nonmonotonic_runtime, GOMP_5.0) \
  X(GOMP_barrier, GOMP_1.0) \
  X(GOMP_barrier_cancel, GOMP_4.0) \
  X(GOMP_barrier_ext, GOMP_6.0.2) \
  X(GOMP_barrier_cancel_ext, GOMP_6.0.2) \
  X(GOMP_doacross_wait, GOMP_4.5) \
  X(GOMP_doacross_ull_wait, GOMP_4.5) \
  GOIPM_OMP_ORDERED_CHUNKS(X)

/* X(name, version). A thread waits here for the turn that its last chunk has not used. */
#define GOIPM_OMP_ORDERED_CHUNKS(X) \
  X(GOMP_loop_ordered_static_next, GOMP_1.0) \
  X(GOMP_loop_ordered_dynamic_next, GOMP_1.0) \
  X(GOMP_loop_ordered_guided_next, GOMP_1.0) \
  X(GOMP_loop_ordered_runtime_next, GOMP_1.0) \
  X(GOMP_loop_ull_ordered_static_next, GOMP_2.0) \
  X(GOMP_loop_ull_ordered_dynamic_next, GOMP_2.0) \
  X(GOMP_loop_ull_ordered_guided_next, GOMP_2.0) \
  X(GOMP_loop_ull_ordered_runtime_next, GOMP_2.0)

/* X(name, version). The same in code from Clang, and its wait for another iteration. */
#define GOIPM_OMP_LLVM_ORDERED(X) \
  X(__kmpc_dispatch_fini_4, VERSION) \
  X(__kmpc_dispatch_fini_4u, VERSION) \
  X(__kmpc_dispatch_fini_8, VERSION) \
  X(__kmpc_dispatch_fini_8u, VERSION) \
  X(__kmpc_doacross_wait, VERSION)

/* X(name, version). */
#define GOIPM_OMP_OTHERS(X) \
  X(GOMP_parallel_start, GOMP_1.0) \
  X(GOMP_parallel_sections_start, GOMP_1.0) \
  X(GOMP_parallel_loop_static_start, GOMP_1.0) \
  X(GOMP_parallel_loop_dynamic_start, GOMP_1.0) \
  X(GOMP_parallel_loop_guided_start, GOMP_1.0) \
  X(GOMP_parallel_loop_runtime_start, GOMP_1.0) \
  X(GOMP_parallel_end, GOMP_1.0) \
  X(GOMP_sections_start, GOMP_1.0) \
  X(GOMP_sections2_start, GOMP_5.0) \
  X(GOMP_sections_next, GOMP_1.0) \
  X(GOMP_sections_end, GOMP_1.0) \
  X(GOMP_taskgroup_start, GOMP_4.0) \
  X(GOMP_taskgroup_end, GOMP_4.0) \
  X(GOMP_task, GOMP_2.0) \
  X(GOMP_taskloop, GOMP_4.5) \
  X(GOMP_taskloop_ull, GOMP_4.5) \
  X(GOMP_target_ext, GOMP_4.5) \
  X(GOMP_target_update_ext, GOMP_4.5) \
  X(GOMP_target_enter_exit_data, GOMP_4.5) \
  X(__kmpc_fork_call, VERSION) \
  X(__kmpc_fork_call_if, VERSION)

/* X(name, version, activity). Each takes at most one word and returns at most one. */
#define GOIPM_OMP_WAITS(X) \
  X(GOMP_loop_end, GOMP_1.0, IMPLICIT_BARRIER) \
  X(GOMP_loop_end_cancel, GOMP_4.0, IMPLICIT_BARRIER) \
  X(GOMP_sections_end_cancel, GOMP_4.0, IMPLICIT_BARRIER) \
  X(GOMP_single_copy_start, GOMP_1.0, IMPLICIT_BARRIER) \
  X(GOMP_single_copy_end, GOMP_1.0, IMPLICIT_BARRIER) \
  X(GOMP_workshare_task_reduction_unregister, GOMP_5.0, IMPLICIT_BARRIER) \
  X(GOMP_critical_start, GOMP_1.0, CRITICAL) \
  X(GOMP_critical_name_start, GOMP_1.0, CRITICAL) \
  X(GOMP_atomic_start, GOMP_1.0, CRITICAL) \
  X(GOMP_reduction_start, GOMP_6.0.2, CRITICAL) \
  X(GOMP_ordered_start, GOMP_1.0, CRITICAL) \
  X(GOMP_taskwait, GOMP_2.0, TASKWAIT) \
  X(GOMP_taskwait_depend, GOMP_5.0, TASKWAIT) \
  X(GOMP_taskwait_depend_nowait, GOMP_5.1.1, TASKWAIT) \
  X(omp_set_lock, OMP_3.0, LOCK) \
  X(omp_set_lock_, OMP_3.0, LOCK) \
  X(omp_set_nest_lock, OMP_3.0, LOCK) \
  X(omp_set_nest_lock_, OMP_3.0, LOCK)

#define GOIPM_OMP_ENTRIES(X) GOIPM_OMP_SHARED(X) GOIPM_OMP_OTHERS(X) GOIPM_OMP_WAITS(X) GOIPM_OMP_LLVM_ORDERED(X)

/* X(name, version). These we only call. */
#define GOIPM_OMP_QUESTIONS(X) \
  X(omp_get_thread_num, OMP_1.0) \
  X(omp_get_num_threads, OMP_1.0) \
  X(omp_get_num_devices, OMP_4.0)

/* clang-format on */

#define GOIPM_OMP_THUNK_BITS 12
#define GOIPM_OMP_THUNK_SIZE 16

#endif
