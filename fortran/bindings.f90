! The routines of the C interface that the module is built on.
module stipple_bindings
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int), parameter :: base_one = 1, host_memory = 0, by_column = 1
  integer(c_int), parameter :: narrow_indices = 2, wide_indices = 3
  integer(c_int), parameter :: plain = 111, compute_stage = 3

  type, bind(c) :: c_solve_options
    type(c_ptr) :: method = c_null_ptr, preconditioner = c_null_ptr
    real(c_double) :: tolerance = 0, absolute_tolerance = 0
    integer(c_int64_t) :: max_iterations = 0
    integer(c_int) :: restart = 0, has_guess = 0
  end type

  type, bind(c) :: c_solve_report
    integer(c_int) :: converged
    integer(c_int64_t) :: iterations
    real(c_double) :: residual
    character(kind=c_char) :: outcome(32), method(32), preconditioner(32)
  end type

  ! Each has its own body: through an abstract interface, gfortran 12 passes some values by address.
  interface
    integer(c_int) function c_create_handle(handle) bind(c, name='stipple_create_handle')
      import
      type(c_ptr), intent(inout) :: handle
    end function

    integer(c_int) function c_create_host_handle(handle) bind(c, name='stipple_create_host_handle')
      import
      type(c_ptr), intent(inout) :: handle
    end function

    integer(c_int) function c_create_best_handle(handle) bind(c, name='stipple_create_best_handle')
      import
      type(c_ptr), intent(inout) :: handle
    end function

    integer(c_int) function c_destroy_handle(handle) bind(c, name='stipple_destroy_handle')
      import
      type(c_ptr), value :: handle
    end function

    integer(c_int) function c_synchronize(handle) bind(c, name='stipple_synchronize')
      import
      type(c_ptr), value :: handle
    end function

    integer(c_int) function c_destroy_assembler(assembler) &
        bind(c, name='stipple_destroy_assembler')
      import
      type(c_ptr), value :: assembler
    end function

    integer(c_int) function c_discard_insertions(assembler) &
        bind(c, name='stipple_discard_insertions')
      import
      type(c_ptr), value :: assembler
    end function

    integer(c_int) function c_destroy_spmat_descr(descr) &
        bind(c, name='stipple_destroy_spmat_descr')
      import
      type(c_ptr), value :: descr
    end function

    integer(c_int) function c_destroy_dnvec_descr(descr) &
        bind(c, name='stipple_destroy_dnvec_descr')
      import
      type(c_ptr), value :: descr
    end function

    integer(c_int) function c_destroy_solver(solver) bind(c, name='stipple_destroy_solver')
      import
      type(c_ptr), value :: solver
    end function

    integer(c_int) function c_refill(handle, assembler, descr) bind(c, name='stipple_refill')
      import
      type(c_ptr), value :: handle, assembler, descr
    end function

    integer(c_int) function c_solver_update_values(handle, solver, descr) &
        bind(c, name='stipple_solver_update_values')
      import
      type(c_ptr), value :: handle, solver, descr
    end function

    integer(c_int) function c_upload(handle, to, from, bytes) bind(c, name='stipple_upload')
      import
      type(c_ptr), value :: handle, to, from
      integer(c_size_t), value :: bytes
    end function

    integer(c_int) function c_download(handle, to, from, bytes) bind(c, name='stipple_download')
      import
      type(c_ptr), value :: handle, to, from
      integer(c_size_t), value :: bytes
    end function

    type(c_ptr) function c_last_error() bind(c, name='stipple_get_last_error')
      import
    end function

    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function

    integer(c_int) function c_get_device(handle, device) bind(c, name='stipple_get_device')
      import
      type(c_ptr), value :: handle
      integer(c_int), intent(out) :: device
    end function

    integer(c_int) function c_malloc(handle, block, bytes) bind(c, name='stipple_malloc')
      import
      type(c_ptr), value :: handle
      type(c_ptr), intent(inout) :: block
      integer(c_size_t), value :: bytes
    end function

    integer(c_int) function c_free(handle, block) bind(c, name='stipple_free')
      import
      type(c_ptr), value :: handle, block
    end function

    integer(c_int) function c_create_dnvec_descr(descr, length, values, datatype) &
        bind(c, name='stipple_create_dnvec_descr')
      import
      type(c_ptr), intent(inout) :: descr
      integer(c_int64_t), value :: length
      type(c_ptr), value :: values
      integer(c_int), value :: datatype
    end function

    integer(c_int) function c_create_assembler(handle, assembler, rows, cols, expected, base, &
        datatype) bind(c, name='stipple_create_assembler')
      import
      type(c_ptr), value :: handle
      type(c_ptr), intent(inout) :: assembler
      integer(c_int64_t), value :: rows, cols, expected
      integer(c_int), value :: base, datatype
    end function

    integer(c_int) function c_insert_blocks(handle, assembler, elements, direction, height, &
        breadth, rows, columns, values, index_type, place) bind(c, name='stipple_insert_blocks')
      import
      type(c_ptr), value :: handle, assembler, rows, columns, values
      integer(c_int64_t), value :: elements, height, breadth
      integer(c_int), value :: direction, index_type, place
    end function

    integer(c_int) function c_assemble(handle, assembler, name, height, breadth, repeats, &
        index_type, descr) bind(c, name='stipple_assemble')
      import
      type(c_ptr), value :: handle, assembler
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t), value :: height, breadth
      integer(c_int), value :: repeats, index_type
      type(c_ptr), intent(inout) :: descr
    end function

    integer(c_int) function c_optimize(handle, descr, options) &
        bind(c, name='stipple_spmat_optimize')
      import
      type(c_ptr), value :: handle, descr
      integer(c_int), value :: options
    end function

    integer(c_int) function c_get_size(descr, rows, cols, entries) &
        bind(c, name='stipple_spmat_get_size')
      import
      type(c_ptr), value :: descr
      integer(c_int64_t), intent(out) :: rows, cols, entries
    end function

    integer(c_int) function c_read_matrix(handle, path, index_type, datatype, descr) &
        bind(c, name='stipple_read_matrix')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: index_type, datatype
      type(c_ptr), intent(inout) :: descr
    end function

    integer(c_int) function c_write_matrix(handle, path, descr) bind(c, name='stipple_write_matrix')
      import
      type(c_ptr), value :: handle, descr
      character(kind=c_char), intent(in) :: path(*)
    end function

    integer(c_int) function c_spmv(handle, operation, alpha, a, x, beta, y, datatype, algorithm, &
        stage, buffer_size, buffer) bind(c, name='stipple_spmv')
      import
      type(c_ptr), value :: handle, alpha, a, x, beta, y, buffer_size, buffer
      integer(c_int), value :: operation, datatype, algorithm, stage
    end function

    integer(c_int) function c_solve(handle, a, b, x, options, report) bind(c, name='stipple_solve')
      import
      type(c_ptr), value :: handle, a, b, x
      type(c_solve_options), intent(in) :: options
      type(c_solve_report), intent(inout) :: report
    end function

    integer(c_int) function c_create_solver(handle, solver, a, options) &
        bind(c, name='stipple_create_solver')
      import
      type(c_ptr), value :: handle, a
      type(c_ptr), intent(inout) :: solver
      type(c_solve_options), intent(in) :: options
    end function

    integer(c_int) function c_solver_solve(handle, solver, b, x, report) &
        bind(c, name='stipple_solver_solve')
      import
      type(c_ptr), value :: handle, solver, b, x
      type(c_solve_report), intent(inout) :: report
    end function
  end interface
end module
