! Named regions without MPI.
include "goipm_regions.f90"

program named
  use goipm_regions
  implicit none
  character(len=20) :: padded = "solve"
  character(len=8) :: longer = "halogens"
  integer :: step

  do step = 1, 3
    call goipm_region_enter(padded)
    call goipm_region_enter(longer(:4))
    call goipm_region_exit("halo")
    call goipm_region_exit("solve")
  end do
  print "(a)", "done"
end program named
