! Contexts, and vectors in their memory.
module stipple_vectors
  use stipple_bindings
  use stipple_statuses
  implicit none

  integer, parameter :: stipple_real32 = 151, stipple_real64 = 152
  integer, parameter :: stipple_complex32 = 154, stipple_complex64 = 155

  ! `handle` is a stipple_handle.
  type :: stipple_context
    type(c_ptr) :: handle = c_null_ptr
    logical :: on_gpu = .false.
  end type

  ! `descr` is a stipple_dnvec_descr.
  type :: stipple_vector
    type(stipple_context) :: context
    type(c_ptr) :: descr = c_null_ptr, values = c_null_ptr
    integer(c_int64_t) :: length = 0
    integer :: datatype = 0
    logical :: owns_values = .false.
  end type

  type :: vector_pair
    type(stipple_vector) :: input, output
  end type

contains

  ! `device` is 'auto', 'cpu' or 'cuda'.
  subroutine stipple_init(context, device, info, message)
    type(stipple_context), intent(out) :: context
    character(*), intent(in), optional :: device
    integer, intent(out), optional :: info
    character(*), intent(inout), optional :: message
    character(8) :: name
    integer(c_int) :: status, number

    name = 'auto'
    if (present(device)) name = lower_case(device)
    select case (name)
    case ('auto')
      status = c_create_best_handle(context%handle)
    case ('cpu')
      status = c_create_host_handle(context%handle)
    case ('cuda')
      status = c_create_handle(context%handle)
    case default
      call refuse(stipple_invalid_value, 'device must be auto, cpu or cuda', info, message)
      return
    end select
    if (.not. succeeds(status, info, message)) return
    if (succeeds(c_get_device(context%handle, number), info, message)) context%on_gpu = number >= 0
  end subroutine

  ! Waits for the context's GPU.
  subroutine stipple_synchronize(context, info, message)
    type(stipple_context), intent(in) :: context
    integer, intent(out), optional :: info
    character(*), intent(inout), optional :: message

    call conclude(c_synchronize(context%handle), info, message)
  end subroutine

  subroutine free_context(context)
    type(stipple_context), intent(inout) :: context

    if (c_associated(context%handle)) call conclude(c_destroy_handle(context%handle))
    context = stipple_context()
  end subroutine

  subroutine free_vector(x)
    type(stipple_vector), intent(inout) :: x

    if (x%owns_values) call conclude(c_free(x%context%handle, x%values))
    call conclude(c_destroy_dnvec_descr(x%descr))
    x = stipple_vector()
  end subroutine

  pure integer(c_size_t) function bytes_of(x)
    type(stipple_vector), intent(in) :: x

    bytes_of = x%length*merge(4, merge(16, 8, x%datatype == stipple_complex64), &
                              x%datatype == stipple_real32)
  end function

  ! A vector with the elements of an array on the host. It `borrows` them if the CPU is to work.
  logical function opens(x, context, array, length, datatype, borrows, info, message)
    type(stipple_vector), intent(out) :: x
    type(stipple_context), intent(in) :: context
    type(c_ptr), intent(in) :: array
    integer(c_int64_t), intent(in) :: length
    integer, intent(in) :: datatype
    logical, intent(in) :: borrows
    integer, intent(out), optional :: info
    character(*), intent(inout), optional :: message
    integer(c_int) :: status

    x = stipple_vector(context, values=array, length=length, datatype=datatype)
    status = stipple_success
    if (context%on_gpu .or. .not. borrows) then
      status = c_malloc(context%handle, x%values, bytes_of(x))
      x%owns_values = status == stipple_success
      if (x%owns_values) status = c_upload(context%handle, x%values, array, bytes_of(x))
    end if
    if (status == stipple_success) then
      status = c_create_dnvec_descr(x%descr, length, x%values, datatype)
    end if
    opens = succeeds(status, info, message)
    if (.not. opens) call free_vector(x)
  end function

  ! Between a vector and an array on the host.
  subroutine copy_elements(x, array, length, datatype, to_host, info, message)
    type(stipple_vector), intent(in) :: x
    type(c_ptr), intent(in) :: array
    integer(c_int64_t), intent(in) :: length
    integer, intent(in) :: datatype
    logical, intent(in) :: to_host
    integer, intent(out), optional :: info
    character(*), intent(inout), optional :: message
    integer(c_int) :: status

    if (.not. holds(c_associated(x%descr), stipple_wrong_state, 'the vector is not allocated', &
                    info, message)) return
    if (.not. holds(datatype == x%datatype, stipple_type_mismatch, &
                    'the array and the vector differ in type', info, message)) return
    if (.not. holds(length == x%length, stipple_invalid_size, &
                    'the array and the vector differ in size', info, message)) return
    if (to_host) then
      status = c_download(x%context%handle, array, x%values, bytes_of(x))
    else
      status = c_upload(x%context%handle, x%values, array, bytes_of(x))
    end if
    call conclude(status, info, message)
  end subroutine

  ! Two arrays on the host as vectors, for one call.
  logical function lends(pair, context, input, input_length, output, output_length, datatype, &
                         info, message)
    type(vector_pair), intent(out) :: pair
    type(stipple_context), intent(in) :: context
    type(c_ptr), intent(in) :: input, output
    integer(c_int64_t), intent(in) :: input_length, output_length
    integer, intent(in) :: datatype
    integer, intent(out), optional :: info
    character(*), intent(inout), optional :: message

    lends = opens(pair%input, context, input, input_length, datatype, .true., info, message)
    if (.not. lends) return
    lends = opens(pair%output, context, output, output_length, datatype, .true., info, message)
    if (.not. lends) call free_vector(pair%input)
  end function

  ! `info` has that call's status.
  subroutine take_back(pair, output, info, message)
    type(vector_pair), intent(inout) :: pair
    type(c_ptr), intent(in) :: output
    integer, intent(inout), optional :: info
    character(*), intent(inout), optional :: message
    logical :: has_result

    has_result = pair%output%owns_values
    if (present(info)) has_result = has_result .and. info == stipple_success
    if (has_result) then
      call copy_elements(pair%output, output, pair%output%length, pair%output%datatype, .true., &
                         info, message)
    end if
    call free_vector(pair%input)
    call free_vector(pair%output)
  end subroutine
end module
