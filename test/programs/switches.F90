! The standard's MPI_Pcontrol, which has no name.
program switches
#if defined(F08)
  use mpi_f08
#else
  use mpi
#endif
  implicit none
  integer :: ierror, i
  call MPI_Init(ierror)
  do i = 1, 3
    call MPI_Pcontrol(0)
    call MPI_Barrier(MPI_COMM_WORLD, ierror)
    call MPI_Pcontrol(1)
    call MPI_Barrier(MPI_COMM_WORLD, ierror)
    call MPI_Barrier(MPI_COMM_WORLD, ierror)
  end do
  call MPI_Finalize(ierror)
end program
