! A matrix's life: allocate, insert, assemble, use; and for new values reinit, insert, assemble.
module stipple_matrices
  use stipple_vectors
  implicit none

  integer, parameter :: stipple_dupl_add = 0, stipple_dupl_overwrite = 1, stipple_dupl_error = 2
  integer, parameter :: unallocated = 0, building = 1, assembled = 2, updating = 3

  ! `descr` is a stipple_spmat_descr.
  type :: stipple_matrix
    type(stipple_context) :: context
    type(c_ptr) :: assembler = c_null_ptr, descr = c_null_ptr
    integer(c_int64_t) :: rows = 0, cols = 0
    integer :: datatype = stipple_real64, duplicates = stipple_dupl_add, state = unallocated
    character(32) :: format = 'csr'
  end type

contains

  subroutine allocate_matrix(a, context, rows, cols, datatype, nnz, duplicates, info, message)
    type(stipple_matrix), intent(inout) :: a
    type(stipple_context), intent(in) :: context
    integer, intent(in) :: rows, cols
    integer, intent(in), optional :: datatype, nnz, duplicates
    integer, intent(out), optional :: info
    character(*), intent(inout), optional :: message
    type(stipple_matrix) :: fresh
    integer(c_int64_t) :: expected

    fresh = stipple_matrix(context, rows=rows, cols=cols, state=building)
    if (present(datatype)) fresh%datatype = datatype
    if (present(duplicates)) fresh%duplicates = duplicates
    expected = 0
    if (present(nnz)) expected = nnz
    if (.not. succeeds(c_create_assembler(context%handle, fresh%assembler, fresh%rows, fresh%cols, &
                                          expected, base_one, fresh%datatype), &
                       info, message)) return
    call free_matrix(a)
    a = fresh
  end subroutine

  subroutine free_matrix(a)
    type(stipple_matrix), intent(inout) :: a

    call conclude(c_destroy_assembler(a%assembler))
    call conclude(c_destroy_spmat_descr(a%descr))
    a = stipple_matrix()
  end subroutine

  ! `extents` are the number of elements, and the rows and columns of each.
  subroutine insert_elements(a, extents, fits, rows, columns, index_type, values, datatype, info, &
                             message)
    type(stipple_matrix), intent(in) :: a
    integer(c_int64_t), intent(in) :: extents(3)
    logical, intent(in) :: fits
    type(c_ptr), intent(in) :: rows, columns, values
    integer, intent(in) :: index_type, datatype
    integer, intent(out), optional :: info
    character(*), intent(inout), optional :: message

    if (.not. holds(a%state == building .or. a%state == updating, stipple_wrong_state, &
                    'a matrix takes insertions after stipple_allocate or stipple_reinit', &
                    info, message)) return
    if (.not. holds(datatype == a%datatype, stipple_type_mismatch, &
                    'the values and the matrix differ in type', info, message)) return
    if (.not. holds(fits, stipple_invalid_size, 'the indices and the values differ in size', &
                    info, message)) return
    if (any(extents == 0)) return
    call conclude(c_insert_blocks(a%context%handle, a%assembler, extents(1), by_column, &
                                  extents(2), extents(3), rows, columns, values, index_type, &
                                  host_memory), &
                  info, message)
  end subroutine

  ! Stipple's name for one of PSBLAS's.
  pure function format_named(name) result(own)
    character(*), intent(in) :: name
    character(32) :: own

    own = lower_case(name)
    select case (own)
    case ('csrg')
      own = 'csr'
    case ('elg')
      own = 'pitched-ell'
    case ('hll', 'hlg')
      own = 'hacked-ell'
    case ('diag')
      own = 'dia'
    case ('hdia', 'hdiag')
      own = 'sliced-dia'
    case ('hybg')
      own = 'hyb'
    case ('dns', 'dnsg')
      own = 'dense'
    end select
  end function

  ! The first assembly fixes the format and the pattern, and later ones replace the values.
  subroutine stipple_assemble(a, format, block, wide, info, message)
    type(stipple_matrix), intent(inout) :: a
    character(*), intent(in), optional :: format
    integer, intent(in), optional :: block(2)
    logical, intent(in), optional :: wide
    integer, intent(out), optional :: info
    character(*), intent(inout), optional :: message
    character(32) :: name, stored
    integer(c_int64_t) :: sides(2)
    integer(c_int) :: index_type

    name = a%format
    if (present(format)) name = format_named(format)
    if (a%state == updating) then
      if (.not. holds(name == a%format, stipple_invalid_value, &
                      'an update keeps the format ' // trim(a%format), info, message)) return
      if (succeeds(c_refill(a%context%handle, a%assembler, a%descr), info, message)) then
        a%state = assembled
      end if
      return
    end if
    if (.not. holds(a%state == building, stipple_wrong_state, &
                    'a matrix is assembled after stipple_allocate or stipple_reinit', &
                    info, message)) return
    sides = 0
    if (present(block)) sides = block
    index_type = narrow_indices
    if (present(wide)) index_type = merge(wide_indices, narrow_indices, wide)
    stored = name
    if (name == 'optimized') stored = 'csr'
    if (.not. succeeds(c_assemble(a%context%handle, a%assembler, trim(stored) // c_null_char, &
                                  sides(1), sides(2), a%duplicates, index_type, a%descr), &
                       info, message)) return
    a%state = assembled
    a%format = stored
    if (name == 'optimized') then
      if (succeeds(c_optimize(a%context%handle, a%descr, 0), info, message)) a%format = name
    end if
  end subroutine

  ! Keeps the pattern, and begins its values afresh.
  subroutine stipple_reinit(a, info, message)
    type(stipple_matrix), intent(inout) :: a
    integer, intent(out), optional :: info
    character(*), intent(inout), optional :: message

    if (.not. holds(c_associated(a%assembler), stipple_wrong_state, &
                    'only a matrix from stipple_allocate takes new values', info, message)) return
    if (.not. succeeds(c_discard_insertions(a%assembler), info, message)) return
    if (a%state == assembled) a%state = updating
  end subroutine

  logical function is_assembled(a, info, message)
    type(stipple_matrix), intent(in) :: a
    integer, intent(out), optional :: info
    character(*), intent(inout), optional :: message

    is_assembled = holds(a%state == assembled, stipple_wrong_state, 'the matrix is not assembled', &
                         info, message)
  end function

  subroutine stipple_read(a, context, path, datatype, info, message)
    type(stipple_matrix), intent(inout) :: a
    type(stipple_context), intent(in) :: context
    character(*), intent(in) :: path
    integer, intent(in), optional :: datatype
    integer, intent(out), optional :: info
    character(*), intent(inout), optional :: message
    type(stipple_matrix) :: fresh
    integer(c_int64_t) :: entries

    fresh = stipple_matrix(context, state=assembled)
    if (present(datatype)) fresh%datatype = datatype
    if (.not. succeeds(c_read_matrix(context%handle, trim(path) // c_null_char, narrow_indices, &
                                     fresh%datatype, fresh%descr), info, message)) return
    call free_matrix(a)
    if (succeeds(c_get_size(fresh%descr, fresh%rows, fresh%cols, entries), info, message)) a = fresh
  end subroutine

  subroutine stipple_write(a, path, info, message)
    type(stipple_matrix), intent(in) :: a
    character(*), intent(in) :: path
    integer, intent(out), optional :: info
    character(*), intent(inout), optional :: message

    if (.not. is_assembled(a, info, message)) return
    call conclude(c_write_matrix(a%context%handle, trim(path) // c_null_char, a%descr), &
                  info, message)
  end subroutine

  ! The factors are given by their addresses.
  subroutine multiply_at(alpha, a, x, beta, y, datatype, trans, info, message)
    type(c_ptr), intent(in) :: alpha, beta
    type(stipple_matrix), intent(in) :: a
    type(stipple_vector), intent(in) :: x, y
    integer, intent(in) :: datatype
    character, intent(in), optional :: trans
    integer, intent(out), optional :: info
    character(*), intent(inout), optional :: message
    integer :: turn

    turn = 1
    if (present(trans)) turn = index('ntc', lower_case(trans))
    if (.not. holds(turn > 0, stipple_invalid_value, 'trans must be N, T or C', &
                    info, message)) return
    if (.not. is_assembled(a, info, message)) return
    call conclude(c_spmv(a%context%handle, plain + turn - 1, alpha, a%descr, x%descr, beta, &
                         y%descr, datatype, 0, compute_stage, c_null_ptr, c_null_ptr), &
                  info, message)
  end subroutine
end module
