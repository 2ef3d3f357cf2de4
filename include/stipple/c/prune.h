// Dropping small entries, by counting and filling. An entry stays if its magnitude exceeds the
// threshold, or if it is NaN. All wait.
#ifdef STIPPLE_T

/// The threshold is the real part of `tol`.
STIPPLE_API stipple_status STIPPLE_TYPED(nnz_compress)(
    stipple_handle handle, stipple_int m, stipple_mat_descr descr_A, const STIPPLE_T* csr_val_A,
    const stipple_int* csr_row_ptr_A, stipple_int* nnz_per_row, stipple_int* nnz_C, STIPPLE_T tol);
STIPPLE_API stipple_status STIPPLE_TYPED(csr2csr_compress)(
    stipple_handle handle, stipple_int m, stipple_int n, stipple_mat_descr descr_A,
    const STIPPLE_T* csr_val_A, const stipple_int* csr_row_ptr_A, const stipple_int* csr_col_ind_A,
    stipple_int nnz_A, const stipple_int* nnz_per_row, STIPPLE_T* csr_val_C,
    stipple_int* csr_row_ptr_C, stipple_int* csr_col_ind_C, STIPPLE_T tol);

#if STIPPLE_IS_REAL
STIPPLE_API stipple_status STIPPLE_TYPED(prune_csr2csr_buffer_size)(
    stipple_handle handle, stipple_int m, stipple_int n, stipple_int nnz_A,
    stipple_mat_descr csr_descr_A, const STIPPLE_T* csr_val_A, const stipple_int* csr_row_ptr_A,
    const stipple_int* csr_col_ind_A, const STIPPLE_T* threshold, stipple_mat_descr csr_descr_C,
    const STIPPLE_T* csr_val_C, const stipple_int* csr_row_ptr_C, const stipple_int* csr_col_ind_C,
    size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(prune_csr2csr_nnz)(
    stipple_handle handle, stipple_int m, stipple_int n, stipple_int nnz_A,
    stipple_mat_descr csr_descr_A, const STIPPLE_T* csr_val_A, const stipple_int* csr_row_ptr_A,
    const stipple_int* csr_col_ind_A, const STIPPLE_T* threshold, stipple_mat_descr csr_descr_C,
    stipple_int* csr_row_ptr_C, stipple_int* nnz_total, void* temp_buffer);
STIPPLE_API stipple_status STIPPLE_TYPED(prune_csr2csr)(
    stipple_handle handle, stipple_int m, stipple_int n, stipple_int nnz_A,
    stipple_mat_descr csr_descr_A, const STIPPLE_T* csr_val_A, const stipple_int* csr_row_ptr_A,
    const stipple_int* csr_col_ind_A, const STIPPLE_T* threshold, stipple_mat_descr csr_descr_C,
    STIPPLE_T* csr_val_C, const stipple_int* csr_row_ptr_C, stipple_int* csr_col_ind_C,
    void* temp_buffer);

STIPPLE_API stipple_status STIPPLE_TYPED(prune_dense2csr_buffer_size)(
    stipple_handle handle, stipple_int m, stipple_int n, const STIPPLE_T* A, stipple_int lda,
    const STIPPLE_T* threshold, stipple_mat_descr descr, const STIPPLE_T* csr_val,
    const stipple_int* csr_row_ptr, const stipple_int* csr_col_ind, size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(prune_dense2csr_nnz)(
    stipple_handle handle, stipple_int m, stipple_int n, const STIPPLE_T* A, stipple_int lda,
    const STIPPLE_T* threshold, stipple_mat_descr descr, stipple_int* csr_row_ptr,
    stipple_int* nnz_total, void* temp_buffer);
STIPPLE_API stipple_status STIPPLE_TYPED(prune_dense2csr)(
    stipple_handle handle, stipple_int m, stipple_int n, const STIPPLE_T* A, stipple_int lda,
    const STIPPLE_T* threshold, stipple_mat_descr descr, STIPPLE_T* csr_val,
    const stipple_int* csr_row_ptr, stipple_int* csr_col_ind, void* temp_buffer);

// The threshold is the magnitude that has `percentage` of the entries at or below it, and at least
// the smallest.
STIPPLE_API stipple_status STIPPLE_TYPED(prune_csr2csr_by_percentage_buffer_size)(
    stipple_handle handle, stipple_int m, stipple_int n, stipple_int nnz_A,
    stipple_mat_descr csr_descr_A, const STIPPLE_T* csr_val_A, const stipple_int* csr_row_ptr_A,
    const stipple_int* csr_col_ind_A, STIPPLE_T percentage, stipple_mat_descr csr_descr_C,
    const STIPPLE_T* csr_val_C, const stipple_int* csr_row_ptr_C, const stipple_int* csr_col_ind_C,
    stipple_mat_info info, size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(prune_csr2csr_nnz_by_percentage)(
    stipple_handle handle, stipple_int m, stipple_int n, stipple_int nnz_A,
    stipple_mat_descr csr_descr_A, const STIPPLE_T* csr_val_A, const stipple_int* csr_row_ptr_A,
    const stipple_int* csr_col_ind_A, STIPPLE_T percentage, stipple_mat_descr csr_descr_C,
    stipple_int* csr_row_ptr_C, stipple_int* nnz_total, stipple_mat_info info, void* temp_buffer);
STIPPLE_API stipple_status STIPPLE_TYPED(prune_csr2csr_by_percentage)(
    stipple_handle handle, stipple_int m, stipple_int n, stipple_int nnz_A,
    stipple_mat_descr csr_descr_A, const STIPPLE_T* csr_val_A, const stipple_int* csr_row_ptr_A,
    const stipple_int* csr_col_ind_A, STIPPLE_T percentage, stipple_mat_descr csr_descr_C,
    STIPPLE_T* csr_val_C, const stipple_int* csr_row_ptr_C, stipple_int* csr_col_ind_C,
    stipple_mat_info info, void* temp_buffer);

STIPPLE_API stipple_status STIPPLE_TYPED(prune_dense2csr_by_percentage_buffer_size)(
    stipple_handle handle, stipple_int m, stipple_int n, const STIPPLE_T* A, stipple_int lda,
    STIPPLE_T percentage, stipple_mat_descr descr, const STIPPLE_T* csr_val,
    const stipple_int* csr_row_ptr, const stipple_int* csr_col_ind, stipple_mat_info info,
    size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(prune_dense2csr_nnz_by_percentage)(
    stipple_handle handle, stipple_int m, stipple_int n, const STIPPLE_T* A, stipple_int lda,
    STIPPLE_T percentage, stipple_mat_descr descr, stipple_int* csr_row_ptr, stipple_int* nnz_total,
    stipple_mat_info info, void* temp_buffer);
STIPPLE_API stipple_status STIPPLE_TYPED(prune_dense2csr_by_percentage)(
    stipple_handle handle, stipple_int m, stipple_int n, const STIPPLE_T* A, stipple_int lda,
    STIPPLE_T percentage, stipple_mat_descr descr, STIPPLE_T* csr_val,
    const stipple_int* csr_row_ptr, stipple_int* csr_col_ind, stipple_mat_info info,
    void* temp_buffer);
#endif

#endif
