program linked
  implicit none
  include 'mpif.h'
  integer :: error, step, threads, total
  call MPI_Init(error)
  do step = 1, 3
    threads = 0
    !$omp parallel num_threads(2) reduction(+:threads)
    threads = threads + 1
    !$omp end parallel
    call MPI_Allreduce(threads, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    if (total /= 4) error stop
  end do
  call MPI_Finalize(error)
end program
