! How a call tells of a failure: as Fortran's own statements do with stat and errmsg.
module stipple_statuses
  use, intrinsic :: iso_fortran_env, only: error_unit
  use stipple_bindings
  implicit none
  private
  public :: succeeds, holds, conclude, refuse, text_of, lower_case

  integer, parameter, public :: stipple_success = 0, stipple_not_implemented = 2, &
    stipple_invalid_size = 4, stipple_memory_error = 5, stipple_invalid_value = 7, &
    stipple_no_gpu = 8, stipple_zero_pivot = 9, stipple_wrong_state = 10, stipple_type_mismatch = 11

contains

  ! If the caller takes no status, the program ends.
  subroutine refuse(status, cause, info, message)
    integer, intent(in) :: status
    character(*), intent(in) :: cause
    integer, intent(out), optional :: info
    character(*), intent(inout), optional :: message

    if (present(message)) message = cause
    if (present(info)) then
      info = status
    else
      write (error_unit, '(2a)') 'stipple: ', cause
      stop 1
    end if
  end subroutine

  ! Passes on the status of a C routine.
  subroutine conclude(status, info, message)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: info
    character(*), intent(inout), optional :: message
    character(kind=c_char), pointer :: cause(:)

    if (status /= stipple_success) then
      call c_f_pointer(c_last_error(), cause, [c_strlen(c_last_error())])
      call refuse(status, text_of(cause), info, message)
    else if (present(info)) then
      info = stipple_success
    end if
  end subroutine

  logical function succeeds(status, info, message)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: info
    character(*), intent(inout), optional :: message

    call conclude(status, info, message)
    succeeds = status == stipple_success
  end function

  ! Returns the condition, and refuses unless it is true.
  logical function holds(condition, status, cause, info, message)
    logical, intent(in) :: condition
    integer, intent(in) :: status
    character(*), intent(in) :: cause
    integer, intent(out), optional :: info
    character(*), intent(inout), optional :: message

    holds = condition
    if (present(info)) info = stipple_success
    if (.not. condition) call refuse(status, cause, info, message)
  end function

  ! Up to the first null character, and then blanks.
  pure function text_of(characters) result(text)
    character(kind=c_char), intent(in) :: characters(:)
    character(size(characters)) :: text

    text = transfer(characters, text)
    if (index(text, c_null_char) > 0) text(index(text, c_null_char):) = ''
  end function

  pure function lower_case(text) result(lowered)
    character(*), intent(in) :: text
    character(len(text)) :: lowered
    integer :: i

    lowered = adjustl(text)
    do i = 1, len(text)
      if (lge(lowered(i:i), 'A') .and. lle(lowered(i:i), 'Z')) then
        lowered(i:i) = achar(iachar(lowered(i:i)) - iachar('A') + iachar('a'))
      end if
    end do
  end function
end module
