! A region whose second thread waits 2 units for a lock and whose first waits 1 at the end.
program omp_fortran
  use omp_lib
  use iso_c_binding
  implicit none
  interface
    integer(c_int) function usleep(microseconds) bind(c)
      import
      integer(c_int), value :: microseconds
    end function
  end interface
  integer(omp_lock_kind) :: lock
  integer :: status, unit
  character(16) :: text
  call get_environment_variable("WORK_MICROSECONDS", text)
  read (text, *) unit
  call omp_init_lock(lock)
  !$omp parallel num_threads(2) private(status) ! fortran
  if (omp_get_thread_num() == 0) call omp_set_lock(lock)
  !$omp barrier
  if (omp_get_thread_num() == 1) call omp_set_lock(lock)
  status = usleep(unit * (2 - omp_get_thread_num()))
  call omp_unset_lock(lock)
  !$omp end parallel
end program
