! The module against Fortran's own dense arithmetic, on each back end present.
program life_cycle_test
  use stipple
  implicit none

  integer, parameter :: dp = kind(1d0), n = 6
  character(4), parameter :: devices(2) = ['cpu ', 'cuda']
  character(12), parameter :: formats(12) = [character(12) :: 'CSR', 'csc', 'COO', 'ELL', 'ELG', &
    'HLL', 'DIA', 'HDIA', 'HYB', 'sliced-ell', 'bsr', 'optimized']
  type(stipple_context) :: context
  character(200) :: message
  integer :: device, which, info, failures

  failures = 0
  do device = 1, size(devices)
    call stipple_init(context, devices(device), info)
    if (info == stipple_no_gpu) cycle
    do which = 1, size(formats)
      call lives_in(trim(formats(which)))
    end do
    call takes_each_value_type()
    call follows_the_rule_for_duplicates()
    call refuses_mistakes()
    call stipple_free(context)
  end do
  if (failures > 0) stop 1

contains

  subroutine expect(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what

    if (condition) return
    print '(4a)', 'FAILED on ', devices(device), ': ', what
    failures = failures + 1
  end subroutine

  subroutine expect_near(found, wanted, what)
    real(dp), intent(in) :: found(:), wanted(:)
    character(*), intent(in) :: what

    call expect(all(abs(found - wanted) < 1d-9), what)
  end subroutine

  subroutine expect_status(wanted, words)
    integer, intent(in) :: wanted
    character(*), intent(in) :: words

    call expect(info == wanted .and. index(message, words) > 0, words // ', not ' // trim(message))
  end subroutine

  ! Elements along a chain, which overlap and are not symmetric.
  subroutine insert_chain(a, dense, stiffness)
    type(stipple_matrix), intent(inout) :: a
    real(dp), intent(out) :: dense(n, n)
    real(dp), intent(in) :: stiffness
    real(dp) :: element(2, 2)
    integer :: i

    dense = 0
    do i = 1, n - 1
      element = reshape([stiffness + i, -1d0, -2d0, stiffness], [2, 2])
      call stipple_insert(a, [i, i + 1], [i, i + 1], element)
      dense(i:i + 1, i:i + 1) = dense(i:i + 1, i:i + 1) + element
    end do
    call stipple_insert(a, [n, 1], [1, 1], [0.5d0, 1d0])
    dense([n, 1], 1) = dense([n, 1], 1) + [0.5d0, 1d0]
  end subroutine

  subroutine lives_in(format)
    character(*), intent(in) :: format
    type(stipple_matrix) :: a
    type(stipple_vector) :: b, unknowns
    type(stipple_solver) :: solver
    type(stipple_report) :: report
    type(stipple_options) :: options
    real(dp) :: dense(n, n), x(n), sections(2, n), y(n)
    integer :: i

    x = [(real(i, dp), i=1, n)]
    call stipple_allocate(a, context, n, n, nnz=4*n)
    call insert_chain(a, dense, 4d0)
    call stipple_assemble(a, format, block=merge([2, 3], [0, 0], format == 'bsr'))

    sections = 1
    call stipple_multiply(2d0, a, x, -1d0, sections(2, :))
    call expect_near(sections(2, :), 2*matmul(dense, x) - 1, format // ': product')
    call expect_near(sections(1, :), spread(1d0, 1, n), format // ': the other section')
    call stipple_multiply(1d0, a, x(n:1:-1), 0d0, y, trans='T')
    call expect_near(y, matmul(x(n:1:-1), dense), format // ': transposed product')

    options = stipple_options(method='BiCGSTAB', preconditioner='ilu', tolerance=1d-13)
    call stipple_solve(a, matmul(dense, x), y, report, options)
    call expect(report%converged .and. report%method == 'bicgstab', format // ': report')
    call expect_near(y, x, format // ': solution')
    call stipple_build(solver, a, options)

    call stipple_reinit(a)
    call insert_chain(a, dense, 7d0)
    call stipple_assemble(a)
    call stipple_update(solver, a)
    call stipple_allocate(b, context, y)
    call stipple_allocate(unknowns, context, y)
    call stipple_set(unknowns, -x)
    call stipple_multiply(-1d0, a, unknowns, 0d0, b)
    call stipple_get(b, y)
    call expect_near(y, matmul(dense, x), format // ': product with new values')
    call stipple_solve(solver, b, unknowns, report)
    call stipple_get(unknowns, y)
    call expect_near(y, x, format // ': solution with new values')
    call stipple_solve(solver, matmul(dense, 2*x), y, report)
    call expect_near(y, 2*x, format // ': solution in arrays')

    call stipple_free(b)
    call stipple_free(unknowns)
    call stipple_free(solver)
    call stipple_free(a)
  end subroutine

  subroutine takes_each_value_type()
    integer, parameter :: wide = selected_int_kind(18)
    type(stipple_matrix) :: a
    real :: single(1)
    complex :: pair(1)
    complex(dp) :: y(2)

    call stipple_allocate(a, context, 1, 1, stipple_real32)
    call stipple_insert(a, [1_wide], [1_wide], [3.0])
    call stipple_assemble(a, wide=.true.)
    call stipple_multiply(2.0, a, [5.0], 0.0, single)
    call expect(nint(single(1)) == 30, 'single precision')

    call stipple_allocate(a, context, 1, 1, stipple_complex32)
    call stipple_insert(a, [1], [1], [(0.0, 1.0)])
    call stipple_assemble(a)
    call stipple_multiply((1.0, 0.0), a, [(0.0, 2.0)], (0.0, 0.0), pair)
    call expect(abs(pair(1) + 2) < 1e-6, 'single complex')

    call stipple_allocate(a, context, 1, 2, stipple_complex64)
    call stipple_insert(a, [1], [2], [(1d0, 3d0)])
    call stipple_assemble(a)
    call stipple_write(a, 'life_cycle_test.mtx')
    call stipple_read(a, context, 'life_cycle_test.mtx  ', stipple_complex64)
    call stipple_multiply((1d0, 0d0), a, [(2d0, 0d0)], (0d0, 0d0), y, 'c')
    call expect(a%cols == 2 .and. all(abs(y - [(0d0, 0d0), (2d0, -6d0)]) < 1d-12), &
                'adjoint of a file')
    open (10, file='life_cycle_test.mtx')
    close (10, status='delete')
    call stipple_free(a)
  end subroutine

  subroutine follows_the_rule_for_duplicates()
    type(stipple_matrix) :: a
    real(dp) :: y(1)

    call stipple_allocate(a, context, 1, 1, duplicates=stipple_dupl_overwrite)
    call stipple_insert(a, [1, 1], [1, 1], [2d0, 5d0])
    call stipple_assemble(a)
    call stipple_multiply(1d0, a, [1d0], 0d0, y)
    call expect_near(y, [5d0], 'overwriting')

    call stipple_allocate(a, context, 1, 1, duplicates=stipple_dupl_error)
    call stipple_insert(a, [1, 1], [1, 1], [2d0, 5d0])
    call stipple_assemble(a, info=info, message=message)
    call expect_status(stipple_invalid_value, 'row 1, column 1')
    call stipple_free(a)
  end subroutine

  subroutine refuses_mistakes()
    type(stipple_matrix) :: a
    type(stipple_report) :: report
    real(dp) :: y(2)

    y = 7
    call stipple_allocate(a, context, -1, 2, info=info, message=message)
    call expect_status(stipple_invalid_size, 'rows is -1')
    call stipple_allocate(a, context, 2, 2)
    call stipple_insert(a, [0], [1], [1d0], info, message)
    call expect_status(stipple_invalid_value, 'row 0')
    call stipple_insert(a, [1, 2], [1], [1d0], info, message)
    call expect_status(stipple_invalid_size, 'differ in size')
    call stipple_insert(a, [1], [1], [1.0], info, message)
    call expect_status(stipple_type_mismatch, 'differ in type')
    call stipple_insert(a, [1, 2], [1, 2], [1d0, 2d0])
    call stipple_multiply(1d0, a, [1d0, 1d0], 0d0, y, info=info, message=message)
    call expect_status(stipple_wrong_state, 'not assembled')
    call stipple_assemble(a, 'jad', info=info, message=message)
    call expect_status(stipple_invalid_value, 'jad')
    call stipple_assemble(a)
    call stipple_multiply(1d0, a, [1d0], 0d0, y, info=info, message=message)
    call expect_status(stipple_invalid_size, 'x has 1 elements')
    call stipple_solve(a, [1d0, 1d0], y, report, stipple_options(method='sor'), info, message)
    call expect_status(stipple_invalid_value, 'sor')
    call expect_near(y, [7d0, 7d0], 'failures leave the output')

    call stipple_insert(a, [1], [1], [1d0], info, message)
    call expect_status(stipple_wrong_state, 'stipple_reinit')
    call stipple_reinit(a)
    call stipple_insert(a, [1], [2], [1d0])
    call stipple_assemble(a, info=info, message=message)
    call expect_status(stipple_invalid_value, 'row 1, column 2')
    call stipple_reinit(a)
    call stipple_insert(a, [2], [2], [3d0])
    call stipple_assemble(a)
    call stipple_multiply(1d0, a, [1d0, 1d0], 0d0, y)
    call expect_near(y, [0d0, 3d0], 'an update after a refused one')
    call stipple_free(a)
  end subroutine
end program
