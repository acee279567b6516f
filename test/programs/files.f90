! Writes 10,000 bytes of text and 80,000 of numbers. It closes neither file, so
! the last of them go out when the runtime library ends.
program files
  implicit none
  integer :: i
  real(8) :: values(10000) = 1

  open (10, file="text")
  do i = 1, 1000
    write (10, "(i9)") i
  end do
  open (11, file="data", access="stream", form="unformatted")
  write (11) values(:9990)
  write (11) values(9991:)
end program files
