// Sorting, permutations and colouring.
#ifndef STIPPLE_T

// Stable sorts of the indices, which wait. `perm` may be null; else it is reordered like them, so
// that one which began as the identity lets gthr sort the values.
STIPPLE_API stipple_status stipple_csrsort_buffer_size(stipple_handle handle, stipple_int m,
                                                       stipple_int n, stipple_int nnz,
                                                       const stipple_int* csr_row_ptr,
                                                       const stipple_int* csr_col_ind,
                                                       size_t* buffer_size);
STIPPLE_API stipple_status stipple_csrsort(stipple_handle handle, stipple_int m, stipple_int n,
                                           stipple_int nnz, stipple_mat_descr descr,
                                           const stipple_int* csr_row_ptr, stipple_int* csr_col_ind,
                                           stipple_int* perm, void* temp_buffer);
STIPPLE_API stipple_status stipple_cscsort_buffer_size(stipple_handle handle, stipple_int m,
                                                       stipple_int n, stipple_int nnz,
                                                       const stipple_int* csc_col_ptr,
                                                       const stipple_int* csc_row_ind,
                                                       size_t* buffer_size);
STIPPLE_API stipple_status stipple_cscsort(stipple_handle handle, stipple_int m, stipple_int n,
                                           stipple_int nnz, stipple_mat_descr descr,
                                           const stipple_int* csc_col_ptr, stipple_int* csc_row_ind,
                                           stipple_int* perm, void* temp_buffer);
STIPPLE_API stipple_status stipple_coosort_buffer_size(stipple_handle handle, stipple_int m,
                                                       stipple_int n, stipple_int nnz,
                                                       const stipple_int* coo_row_ind,
                                                       const stipple_int* coo_col_ind,
                                                       size_t* buffer_size);
STIPPLE_API stipple_status stipple_coosort_by_row(stipple_handle handle, stipple_int m,
                                                  stipple_int n, stipple_int nnz,
                                                  stipple_int* coo_row_ind,
                                                  stipple_int* coo_col_ind, stipple_int* perm,
                                                  void* temp_buffer);
STIPPLE_API stipple_status stipple_coosort_by_column(stipple_handle handle, stipple_int m,
                                                     stipple_int n, stipple_int nnz,
                                                     stipple_int* coo_row_ind,
                                                     stipple_int* coo_col_ind, stipple_int* perm,
                                                     void* temp_buffer);

STIPPLE_API stipple_status stipple_create_identity_permutation(stipple_handle handle, stipple_int n,
                                                               stipple_int* p);
STIPPLE_API stipple_status stipple_set_identity_permutation(stipple_handle handle, int64_t n,
                                                            void* p, stipple_indextype indextype);
/// Validates p, and waits.
STIPPLE_API stipple_status stipple_inverse_permutation(stipple_handle handle, stipple_int n,
                                                       const stipple_int* p, stipple_int* q,
                                                       stipple_index_base base);

#else

/// Colours every row of A + A^T, whatever the fraction. Colours and the optional reordering count
/// from zero, and ncolors is on the host. Waits.
STIPPLE_API stipple_status STIPPLE_TYPED(csrcolor)(
    stipple_handle handle, stipple_int m, stipple_int nnz, stipple_mat_descr descr,
    const STIPPLE_T* csr_val, const stipple_int* csr_row_ptr, const stipple_int* csr_col_ind,
    const STIPPLE_R* fraction_to_color, stipple_int* ncolors, stipple_int* coloring,
    stipple_int* reordering, stipple_mat_info info);

#endif
