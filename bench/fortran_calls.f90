! What the Fortran module adds to a product through C, on a matrix too small to take any time.
program fortran_calls
  use stipple
  use stipple_bindings
  implicit none

  integer, parameter :: n = 8, calls = 20000, turns = 25
  character(12), parameter :: ways(3) = [character(12) :: 'C', 'vectors', 'arrays']
  type(stipple_context) :: context
  type(stipple_matrix) :: a
  type(stipple_vector) :: x, y
  real(c_double), target :: one = 1, zero = 0
  real(c_double) :: input(n), output(n), least(3)
  integer :: i, turn, way

  input = 1
  call stipple_init(context)
  call stipple_allocate(a, context, n, n)
  call stipple_insert(a, [(i, i=1, n)], [(i, i=1, n)], input)
  call stipple_assemble(a)
  call stipple_allocate(x, context, input)
  call stipple_allocate(y, context, input)

  least = huge(one)
  do turn = 1, turns
    ! On a GPU, arrays are copied both ways.
    do way = 1, merge(2, 3, context%on_gpu)
      least(way) = min(least(way), microseconds(way))
    end do
  end do
  do way = 1, merge(2, 3, context%on_gpu)
    print '(a, f7.3, a, sp, f7.3)', ways(way), least(way), ' us', least(way) - least(1)
  end do

contains

  real(c_double) function microseconds(chosen)
    integer, intent(in) :: chosen
    integer(c_int64_t) :: start, finish, rate
    integer :: repeat

    call system_clock(start, rate)
    do repeat = 1, calls
      select case (chosen)
      case (1)
        if (c_spmv(context%handle, plain, c_loc(one), a%descr, x%descr, c_loc(zero), y%descr, &
                   stipple_real64, 0, compute_stage, c_null_ptr, c_null_ptr) /= 0) stop 1
      case (2)
        call stipple_multiply(one, a, x, zero, y)
      case (3)
        call stipple_multiply(one, a, input, zero, output)
      end select
    end do
    call stipple_synchronize(context)
    call system_clock(finish)
    microseconds = 1d6*real(finish - start, c_double)/real(rate, c_double)/calls
  end function
end program
