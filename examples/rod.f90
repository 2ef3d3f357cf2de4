! A heated rod by finite elements: assemble, solve, and solve again with another conductivity.
program rod
  use stipple
  implicit none

  integer, parameter :: dp = kind(1d0), points = 999
  real(dp), parameter :: step = 1d0/(points + 1)
  type(stipple_context) :: context
  type(stipple_matrix) :: a
  type(stipple_report) :: report
  real(dp) :: heat(points), temperature(points)
  integer :: conductivity

  call stipple_init(context)
  call stipple_allocate(a, context, points, points)
  heat = step

  do conductivity = 1, 2
    call stipple_reinit(a)
    call insert_elements(conductivity/step)
    call stipple_assemble(a, 'HLL')
    call stipple_solve(a, heat, temperature, report)
    print '(a, f7.5, 3a, i0)', 'peak ', maxval(temperature), ', by ', trim(report%method), &
      ' in ', report%iterations
    if (.not. report%converged .or. abs(8*conductivity*maxval(temperature) - 1) > 1d-6) stop 1
  end do

  call stipple_free(a)
  call stipple_free(context)

contains

  ! Both ends are held at zero.
  subroutine insert_elements(stiffness)
    real(dp), intent(in) :: stiffness
    integer :: i

    do i = 1, points - 1
      call stipple_insert(a, [i, i + 1], [i, i + 1], stiffness*reshape([1, -1, -1, 1], [2, 2]))
    end do
    call stipple_insert(a, [1, points], [1, points], [stiffness, stiffness])
  end subroutine
end program
