! Solving A x = b, once or with a solver that is set up for many right-hand sides.
module stipple_solvers
  use stipple_matrices
  implicit none

  ! A member that is blank or zero takes its default.
  type :: stipple_options
    character(32) :: method = '', preconditioner = ''
    real(c_double) :: tolerance = 0, absolute_tolerance = 0
    integer :: max_iterations = 0, restart = 0
    logical :: has_guess = .false.
  end type

  type :: stipple_report
    logical :: converged = .false.
    integer :: iterations = 0
    real(c_double) :: residual = 0
    character(32) :: outcome = '', method = '', preconditioner = ''
  end type

  type :: stipple_solver
    type(stipple_context) :: context
    type(c_ptr) :: prepared = c_null_ptr
  end type

  type :: option_names
    character(kind=c_char) :: method(33), preconditioner(33)
  end type

contains

  ! The result points into `names`.
  type(c_solve_options) function options_for_c(options, names) result(converted)
    type(stipple_options), intent(in), optional :: options
    type(option_names), intent(out), target :: names

    converted = c_solve_options()
    if (.not. present(options)) return
    converted = c_solve_options(c_null_ptr, c_null_ptr, options%tolerance, &
                                options%absolute_tolerance, options%max_iterations, &
                                options%restart, merge(1, 0, options%has_guess))
    names%method = terminated(options%method)
    names%preconditioner = terminated(options%preconditioner)
    if (options%method /= '') converted%method = c_loc(names%method(1))
    if (options%preconditioner /= '') converted%preconditioner = c_loc(names%preconditioner(1))
  contains
    function terminated(name) result(characters)
      character(32), intent(in) :: name
      character(kind=c_char) :: characters(33)
      character(33) :: text

      text = trim(lower_case(name)) // c_null_char
      characters = transfer(text, characters)
    end function
  end function

  subroutine pass_report(status, found, report, info, message)
    integer(c_int), intent(in) :: status
    type(c_solve_report), intent(in) :: found
    type(stipple_report), intent(inout) :: report
    integer, intent(out), optional :: info
    character(*), intent(inout), optional :: message

    if (succeeds(status, info, message)) then
      report = stipple_report(found%converged /= 0, int(found%iterations), found%residual, &
                              text_of(found%outcome), text_of(found%method), &
                              text_of(found%preconditioner))
    end if
  end subroutine

  subroutine solve_once(a, b, x, report, options, info, message)
    type(stipple_matrix), intent(in) :: a
    type(stipple_vector), intent(in) :: b
    type(stipple_vector), intent(inout) :: x
    type(stipple_report), intent(out) :: report
    type(stipple_options), intent(in), optional :: options
    integer, intent(out), optional :: info
    character(*), intent(inout), optional :: message
    type(option_names), target :: names
    type(c_solve_report) :: found
    integer(c_int) :: status

    if (.not. is_assembled(a, info, message)) return
    status = c_solve(a%context%handle, a%descr, b%descr, x%descr, &
                     options_for_c(options, names), found)
    call pass_report(status, found, report, info, message)
  end subroutine

  subroutine stipple_build(solver, a, options, info, message)
    type(stipple_solver), intent(inout) :: solver
    type(stipple_matrix), intent(in) :: a
    type(stipple_options), intent(in), optional :: options
    integer, intent(out), optional :: info
    character(*), intent(inout), optional :: message
    type(option_names), target :: names
    type(c_ptr) :: prepared

    if (.not. is_assembled(a, info, message)) return
    prepared = c_null_ptr
    if (.not. succeeds(c_create_solver(a%context%handle, prepared, a%descr, &
                                       options_for_c(options, names)), info, message)) return
    call free_solver(solver)
    solver = stipple_solver(a%context, prepared)
  end subroutine

  logical function is_built(solver, info, message)
    type(stipple_solver), intent(in) :: solver
    integer, intent(out), optional :: info
    character(*), intent(inout), optional :: message

    is_built = holds(c_associated(solver%prepared), stipple_wrong_state, &
                     'the solver is not built', info, message)
  end function

  ! Takes the matrix's new values.
  subroutine stipple_update(solver, a, info, message)
    type(stipple_solver), intent(inout) :: solver
    type(stipple_matrix), intent(in) :: a
    integer, intent(out), optional :: info
    character(*), intent(inout), optional :: message

    if (.not. is_built(solver, info, message)) return
    if (.not. is_assembled(a, info, message)) return
    call conclude(c_solver_update_values(solver%context%handle, solver%prepared, a%descr), &
                  info, message)
  end subroutine

  subroutine solve_prepared(solver, b, x, report, info, message)
    type(stipple_solver), intent(in) :: solver
    type(stipple_vector), intent(in) :: b
    type(stipple_vector), intent(inout) :: x
    type(stipple_report), intent(out) :: report
    integer, intent(out), optional :: info
    character(*), intent(inout), optional :: message
    type(c_solve_report) :: found
    integer(c_int) :: status

    if (.not. is_built(solver, info, message)) return
    status = c_solver_solve(solver%context%handle, solver%prepared, b%descr, x%descr, found)
    call pass_report(status, found, report, info, message)
  end subroutine

  subroutine free_solver(solver)
    type(stipple_solver), intent(inout) :: solver

    call conclude(c_destroy_solver(solver%prepared))
    solver = stipple_solver()
  end subroutine
end module
