// Conversions between sparse formats. Counting writes the result's offsets and its number of
// entries or blocks; filling writes the rest, and needs the same pattern. All validate their source
// and wait, but for coo2csr and csr2coo.
#ifndef STIPPLE_T

/// The row indices are sorted.
STIPPLE_API stipple_status stipple_coo2csr(stipple_handle handle, const stipple_int* coo_row_ind,
                                           stipple_int nnz, stipple_int m, stipple_int* csr_row_ptr,
                                           stipple_index_base idx_base);
STIPPLE_API stipple_status stipple_csr2coo(stipple_handle handle, const stipple_int* csr_row_ptr,
                                           stipple_int nnz, stipple_int m, stipple_int* coo_row_ind,
                                           stipple_index_base idx_base);
STIPPLE_API stipple_status stipple_csr2csc_buffer_size(stipple_handle handle, stipple_int m,
                                                       stipple_int n, stipple_int nnz,
                                                       const stipple_int* csr_row_ptr,
                                                       const stipple_int* csr_col_ind,
                                                       stipple_action copy_values,
                                                       size_t* buffer_size);
STIPPLE_API stipple_status stipple_csr2ell_width(stipple_handle handle, stipple_int m,
                                                 stipple_mat_descr csr_descr,
                                                 const stipple_int* csr_row_ptr,
                                                 stipple_mat_descr ell_descr,
                                                 stipple_int* ell_width);
STIPPLE_API stipple_status stipple_ell2csr_nnz(stipple_handle handle, stipple_int m, stipple_int n,
                                               stipple_mat_descr ell_descr, stipple_int ell_width,
                                               const stipple_int* ell_col_ind,
                                               stipple_mat_descr csr_descr,
                                               stipple_int* csr_row_ptr, stipple_int* csr_nnz);
STIPPLE_API stipple_status stipple_hyb2csr_buffer_size(stipple_handle handle,
                                                       stipple_mat_descr descr, stipple_hyb_mat hyb,
                                                       const stipple_int* csr_row_ptr,
                                                       size_t* buffer_size);
STIPPLE_API stipple_status stipple_csr2bsr_nnz(stipple_handle handle, stipple_direction dir,
                                               stipple_int m, stipple_int n,
                                               stipple_mat_descr csr_descr,
                                               const stipple_int* csr_row_ptr,
                                               const stipple_int* csr_col_ind,
                                               stipple_int block_dim, stipple_mat_descr bsr_descr,
                                               stipple_int* bsr_row_ptr, stipple_int* bsr_nnz);
STIPPLE_API stipple_status stipple_csr2gebsr_nnz(
    stipple_handle handle, stipple_direction dir, stipple_int m, stipple_int n,
    stipple_mat_descr csr_descr, const stipple_int* csr_row_ptr, const stipple_int* csr_col_ind,
    stipple_mat_descr bsr_descr, stipple_int* bsr_row_ptr, stipple_int row_block_dim,
    stipple_int col_block_dim, stipple_int* bsr_nnz, void* temp_buffer);
STIPPLE_API stipple_status stipple_gebsr2gebsr_nnz(
    stipple_handle handle, stipple_direction dir, stipple_int mb, stipple_int nb, stipple_int nnzb,
    stipple_mat_descr descr_A, const stipple_int* bsr_row_ptr_A, const stipple_int* bsr_col_ind_A,
    stipple_int row_block_dim_A, stipple_int col_block_dim_A, stipple_mat_descr descr_C,
    stipple_int* bsr_row_ptr_C, stipple_int row_block_dim_C, stipple_int col_block_dim_C,
    stipple_int* nnz_total, void* temp_buffer);

#else

/// With action_symbolic, the values may be null.
STIPPLE_API stipple_status STIPPLE_TYPED(csr2csc)(
    stipple_handle handle, stipple_int m, stipple_int n, stipple_int nnz, const STIPPLE_T* csr_val,
    const stipple_int* csr_row_ptr, const stipple_int* csr_col_ind, STIPPLE_T* csc_val,
    stipple_int* csc_row_ind, stipple_int* csc_col_ptr, stipple_action copy_values,
    stipple_index_base idx_base, void* temp_buffer);
STIPPLE_API stipple_status STIPPLE_TYPED(gebsr2gebsc_buffer_size)(
    stipple_handle handle, stipple_int mb, stipple_int nb, stipple_int nnzb,
    const STIPPLE_T* bsr_val, const stipple_int* bsr_row_ptr, const stipple_int* bsr_col_ind,
    stipple_int row_block_dim, stipple_int col_block_dim, size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(gebsr2gebsc)(
    stipple_handle handle, stipple_int mb, stipple_int nb, stipple_int nnzb,
    const STIPPLE_T* bsr_val, const stipple_int* bsr_row_ptr, const stipple_int* bsr_col_ind,
    stipple_int row_block_dim, stipple_int col_block_dim, STIPPLE_T* bsc_val,
    stipple_int* bsc_row_ind, stipple_int* bsc_col_ptr, stipple_action copy_values,
    stipple_index_base idx_base, void* temp_buffer);

/// A width that is less than the longest row is invalid_value.
STIPPLE_API stipple_status STIPPLE_TYPED(csr2ell)(
    stipple_handle handle, stipple_int m, stipple_mat_descr csr_descr, const STIPPLE_T* csr_val,
    const stipple_int* csr_row_ptr, const stipple_int* csr_col_ind, stipple_mat_descr ell_descr,
    stipple_int ell_width, STIPPLE_T* ell_val, stipple_int* ell_col_ind);
STIPPLE_API stipple_status STIPPLE_TYPED(ell2csr)(stipple_handle handle, stipple_int m,
                                                  stipple_int n, stipple_mat_descr ell_descr,
                                                  stipple_int ell_width, const STIPPLE_T* ell_val,
                                                  const stipple_int* ell_col_ind,
                                                  stipple_mat_descr csr_descr, STIPPLE_T* csr_val,
                                                  const stipple_int* csr_row_ptr,
                                                  stipple_int* csr_col_ind);
STIPPLE_API stipple_status STIPPLE_TYPED(csr2hyb)(
    stipple_handle handle, stipple_int m, stipple_int n, stipple_mat_descr descr,
    const STIPPLE_T* csr_val, const stipple_int* csr_row_ptr, const stipple_int* csr_col_ind,
    stipple_hyb_mat hyb, stipple_int user_ell_width, stipple_hyb_partition partition_type);
STIPPLE_API stipple_status STIPPLE_TYPED(hyb2csr)(stipple_handle handle, stipple_mat_descr descr,
                                                  stipple_hyb_mat hyb, STIPPLE_T* csr_val,
                                                  stipple_int* csr_row_ptr,
                                                  stipple_int* csr_col_ind, void* temp_buffer);

STIPPLE_API stipple_status STIPPLE_TYPED(csr2bsr)(
    stipple_handle handle, stipple_direction dir, stipple_int m, stipple_int n,
    stipple_mat_descr csr_descr, const STIPPLE_T* csr_val, const stipple_int* csr_row_ptr,
    const stipple_int* csr_col_ind, stipple_int block_dim, stipple_mat_descr bsr_descr,
    STIPPLE_T* bsr_val, stipple_int* bsr_row_ptr, stipple_int* bsr_col_ind);
STIPPLE_API stipple_status STIPPLE_TYPED(csr2gebsr_buffer_size)(
    stipple_handle handle, stipple_direction dir, stipple_int m, stipple_int n,
    stipple_mat_descr csr_descr, const STIPPLE_T* csr_val, const stipple_int* csr_row_ptr,
    const stipple_int* csr_col_ind, stipple_int row_block_dim, stipple_int col_block_dim,
    size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(csr2gebsr)(
    stipple_handle handle, stipple_direction dir, stipple_int m, stipple_int n,
    stipple_mat_descr csr_descr, const STIPPLE_T* csr_val, const stipple_int* csr_row_ptr,
    const stipple_int* csr_col_ind, stipple_mat_descr bsr_descr, STIPPLE_T* bsr_val,
    stipple_int* bsr_row_ptr, stipple_int* bsr_col_ind, stipple_int row_block_dim,
    stipple_int col_block_dim, void* temp_buffer);
/// Every element of every block becomes an entry.
STIPPLE_API stipple_status STIPPLE_TYPED(bsr2csr)(
    stipple_handle handle, stipple_direction dir, stipple_int mb, stipple_int nb,
    stipple_mat_descr bsr_descr, const STIPPLE_T* bsr_val, const stipple_int* bsr_row_ptr,
    const stipple_int* bsr_col_ind, stipple_int block_dim, stipple_mat_descr csr_descr,
    STIPPLE_T* csr_val, stipple_int* csr_row_ptr, stipple_int* csr_col_ind);
STIPPLE_API stipple_status STIPPLE_TYPED(gebsr2csr)(
    stipple_handle handle, stipple_direction dir, stipple_int mb, stipple_int nb,
    stipple_mat_descr bsr_descr, const STIPPLE_T* bsr_val, const stipple_int* bsr_row_ptr,
    const stipple_int* bsr_col_ind, stipple_int row_block_dim, stipple_int col_block_dim,
    stipple_mat_descr csr_descr, STIPPLE_T* csr_val, stipple_int* csr_row_ptr,
    stipple_int* csr_col_ind);
STIPPLE_API stipple_status STIPPLE_TYPED(gebsr2gebsr_buffer_size)(
    stipple_handle handle, stipple_direction dir, stipple_int mb, stipple_int nb, stipple_int nnzb,
    stipple_mat_descr descr_A, const STIPPLE_T* bsr_val_A, const stipple_int* bsr_row_ptr_A,
    const stipple_int* bsr_col_ind_A, stipple_int row_block_dim_A, stipple_int col_block_dim_A,
    stipple_int row_block_dim_C, stipple_int col_block_dim_C, size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(gebsr2gebsr)(
    stipple_handle handle, stipple_direction dir, stipple_int mb, stipple_int nb, stipple_int nnzb,
    stipple_mat_descr descr_A, const STIPPLE_T* bsr_val_A, const stipple_int* bsr_row_ptr_A,
    const stipple_int* bsr_col_ind_A, stipple_int row_block_dim_A, stipple_int col_block_dim_A,
    stipple_mat_descr descr_C, STIPPLE_T* bsr_val_C, stipple_int* bsr_row_ptr_C,
    stipple_int* bsr_col_ind_C, stipple_int row_block_dim_C, stipple_int col_block_dim_C,
    void* temp_buffer);

/// Puts `value` where the diagonal of the last block overhangs the m x m matrix.
STIPPLE_API stipple_status STIPPLE_TYPED(bsrpad_value)(
    stipple_handle handle, stipple_int m, stipple_int mb, stipple_int nnzb, stipple_int block_dim,
    STIPPLE_T value, stipple_mat_descr bsr_descr, STIPPLE_T* bsr_val,
    const stipple_int* bsr_row_ptr, const stipple_int* bsr_col_ind);

#endif
