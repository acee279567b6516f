! A region whose second thread waits 2 units for a lock and whose first waits 1 at the end. It needs omp_fortran_work.c.
program omp_fortran
  use omp_lib
  implicit none
  integer(omp_lock_kind) :: lock
  call omp_init_lock(lock)
  call fortran_begin()
  !$omp parallel num_threads(2) ! fortran
  if (omp_get_thread_num() == 0) call omp_set_lock(lock)
  call waits_at_barrier()
  !$omp barrier
  call waits_for_lock()
  if (omp_get_thread_num() == 1) call omp_set_lock(lock)
  call waits_for_end()
  call work(2 - omp_get_thread_num())
  call omp_unset_lock(lock)
  !$omp end parallel
  call fortran_end()
end program
