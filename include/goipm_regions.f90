! Named regions for goipm:
!
!     use goipm_regions
!     call goipm_region_enter("solve")
!     ...
!     call goipm_region_exit("solve")
!
! Compile this file with your own. There is nothing to link, the program needs
! no MPI, and without libgoipm.so the calls do nothing.
module goipm_regions
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: goipm_region_enter, goipm_region_exit

  ! libgoipm.so answers one more question of confstr, with the address of its
  ! function. Fortran has no weak symbols, and dlsym needs -ldl before glibc 2.34.
  integer(c_int), parameter :: question = int(z'49504d31', c_int)

  interface
    function confstr(name, answer, size) bind(C, name="confstr")
      import :: c_int, c_funptr, c_size_t
      integer(c_int), value :: name
      type(c_funptr), intent(inout) :: answer
      integer(c_size_t), value :: size
      integer(c_size_t) :: confstr
    end function confstr
  end interface

  abstract interface
    subroutine mark_function(level, name, limit) bind(C)
      import :: c_int, c_char, c_size_t
      integer(c_int), value :: level
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: limit
    end subroutine mark_function
  end interface

contains

  recursive subroutine goipm_region_enter(name)
    character(len=*), intent(in) :: name
    call mark(1_c_int, name)
  end subroutine goipm_region_enter

  recursive subroutine goipm_region_exit(name)
    character(len=*), intent(in) :: name
    call mark(-1_c_int, name)
  end subroutine goipm_region_exit

  ! Asks each time, which takes nanoseconds and leaves nothing for threads to share.
  recursive subroutine mark(level, name)
    integer(c_int), intent(in) :: level
    character(len=*), intent(in) :: name
    type(c_funptr) :: answer
    procedure(mark_function), pointer :: library

    answer = c_null_funptr
    if (confstr(question, answer, c_sizeof(answer)) /= c_sizeof(answer)) return
    call c_f_procpointer(answer, library)
    call library(level, name, int(len_trim(name), c_size_t))
  end subroutine mark

end module goipm_regions
