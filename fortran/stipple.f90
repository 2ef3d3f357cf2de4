! All of Stipple's Fortran interface. Indices count from one.
module stipple
  use stipple_solvers
  use stipple_real32_routines
  use stipple_real64_routines
  use stipple_complex32_routines
  use stipple_complex64_routines
  implicit none
  private

  public :: stipple_context, stipple_matrix, stipple_vector, stipple_solver, stipple_options, &
    stipple_report
  public :: stipple_init, stipple_synchronize, stipple_allocate, stipple_insert, stipple_assemble, &
    stipple_reinit, stipple_read, stipple_write, stipple_set, stipple_get, stipple_multiply, &
    stipple_build, stipple_update, stipple_solve, stipple_free
  public :: stipple_real32, stipple_real64, stipple_complex32, stipple_complex64
  public :: stipple_dupl_add, stipple_dupl_overwrite, stipple_dupl_error
  public :: stipple_success, stipple_not_implemented, stipple_invalid_size, stipple_memory_error, &
    stipple_invalid_value, stipple_no_gpu, stipple_zero_pivot, stipple_wrong_state, &
    stipple_type_mismatch

  interface stipple_allocate
    module procedure allocate_matrix
  end interface
  interface stipple_solve
    module procedure solve_once, solve_prepared
  end interface
  interface stipple_free
    module procedure free_context, free_matrix, free_vector, free_solver
  end interface
end module
