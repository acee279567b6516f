! Nanoseconds per call of percall.c's halo through each Fortran binding, and of its one_size. One rank.
module patterns
  implicit none
  double precision :: sent(32), received(32)
  integer :: error
contains
  subroutine one_size()
    use mpi
    call MPI_Send(sent, 1, MPI_DOUBLE_PRECISION, MPI_PROC_NULL, 0, MPI_COMM_WORLD, error)
  end subroutine

  subroutine halo()
    use mpi
    integer :: requests(2)
    call MPI_Irecv(received, 32, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, requests(1), error)
    call MPI_Isend(sent, 32, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, requests(2), error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  end subroutine

  subroutine halo_f08()
    use mpi_f08
    type(MPI_Request) :: requests(2)
    call MPI_Irecv(received, 32, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, requests(1))
    call MPI_Isend(sent, 32, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, requests(2))
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
  end subroutine

  subroutine measure(name, step, calls)
    character(*), intent(in) :: name
    interface
      subroutine step()
      end subroutine
    end interface
    integer, intent(in) :: calls
    integer, parameter :: rounds = 40, steps = 4096
    integer(8) :: started, ended, rate, best
    integer :: round, i
    best = huge(best)
    do round = 1, rounds
      call system_clock(started, rate)
      do i = 1, steps
        call step()
      end do
      call system_clock(ended)
      best = min(best, ended - started)
    end do
    print '(3a, f0.1)', 'percall ', name, ' ', 1d9 * best / rate / steps / calls
  end subroutine
end module

program percall
  use mpi
  use patterns
  call MPI_Init(error)
  call measure('fortran_one_size', one_size, 1)
  call measure('fortran_halo', halo, 3)
  call measure('fortran_f08_halo', halo_f08, 3)
  call MPI_Finalize(error)
end program
