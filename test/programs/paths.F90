! Reductions from two routines through one wrapper: 3 by way of residual, and 5 by way of time_step.
module sums
#ifdef USE_MPI_F08
  use mpi_f08
#else
  use mpi
#endif
  implicit none
contains
  subroutine global_sum(n)
    integer, intent(in) :: n
    double precision :: x(n), total(n) ! with -fstack-arrays, the frame is found through rbp
    integer :: error
    x = 1
    call MPI_Allreduce(x, total, n, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
  end subroutine

  subroutine residual(n)
    integer, intent(in) :: n
    call global_sum(n)
  end subroutine

  subroutine time_step(n)
    integer, intent(in) :: n
    call global_sum(n + 1)
  end subroutine
end module

program paths
  use sums
  integer :: error, i
  call MPI_Init(error)
  do i = 1, 5
    if (i <= 3) call residual(10 * i)
    call time_step(10 * i)
  end do
  call MPI_Finalize(error)
end program
