// Conversions to and from dense matrices, which are stored by column. All wait.
#ifdef STIPPLE_T

/// Counts the elements that are not zero in each row or column, which the next three need.
STIPPLE_API stipple_status STIPPLE_TYPED(nnz)(stipple_handle handle, stipple_direction dir,
                                              stipple_int m, stipple_int n, stipple_mat_descr descr,
                                              const STIPPLE_T* A, stipple_int ld,
                                              stipple_int* nnz_per_row_columns,
                                              stipple_int* nnz_total);
STIPPLE_API stipple_status STIPPLE_TYPED(dense2csr)(stipple_handle handle, stipple_int m,
                                                    stipple_int n, stipple_mat_descr descr,
                                                    const STIPPLE_T* A, stipple_int ld,
                                                    const stipple_int* nnz_per_rows,
                                                    STIPPLE_T* csr_val, stipple_int* csr_row_ptr,
                                                    stipple_int* csr_col_ind);
STIPPLE_API stipple_status STIPPLE_TYPED(dense2csc)(stipple_handle handle, stipple_int m,
                                                    stipple_int n, stipple_mat_descr descr,
                                                    const STIPPLE_T* A, stipple_int ld,
                                                    const stipple_int* nnz_per_columns,
                                                    STIPPLE_T* csc_val, stipple_int* csc_col_ptr,
                                                    stipple_int* csc_row_ind);
STIPPLE_API stipple_status STIPPLE_TYPED(dense2coo)(stipple_handle handle, stipple_int m,
                                                    stipple_int n, stipple_mat_descr descr,
                                                    const STIPPLE_T* A, stipple_int ld,
                                                    const stipple_int* nnz_per_rows,
                                                    STIPPLE_T* coo_val, stipple_int* coo_row_ind,
                                                    stipple_int* coo_col_ind);

STIPPLE_API stipple_status STIPPLE_TYPED(csr2dense)(stipple_handle handle, stipple_int m,
                                                    stipple_int n, stipple_mat_descr descr,
                                                    const STIPPLE_T* csr_val,
                                                    const stipple_int* csr_row_ptr,
                                                    const stipple_int* csr_col_ind, STIPPLE_T* A,
                                                    stipple_int ld);
STIPPLE_API stipple_status STIPPLE_TYPED(csc2dense)(stipple_handle handle, stipple_int m,
                                                    stipple_int n, stipple_mat_descr descr,
                                                    const STIPPLE_T* csc_val,
                                                    const stipple_int* csc_col_ptr,
                                                    const stipple_int* csc_row_ind, STIPPLE_T* A,
                                                    stipple_int ld);
STIPPLE_API stipple_status STIPPLE_TYPED(coo2dense)(
    stipple_handle handle, stipple_int m, stipple_int n, stipple_int nnz, stipple_mat_descr descr,
    const STIPPLE_T* coo_val, const stipple_int* coo_row_ind, const stipple_int* coo_col_ind,
    STIPPLE_T* A, stipple_int ld);

#endif
