// y = alpha op(A) x + beta y, and the same with dense matrices. beta == 0 never reads the old
// result, and alpha == 0 reads neither factor. Only analysis and preprocessing wait.
#ifndef STIPPLE_T

/// Preprocessing is optional. With spmv_alg_coo_atomic, COO need not be sorted.
STIPPLE_API stipple_status stipple_spmv(stipple_handle handle, stipple_operation trans,
                                        const void* alpha, stipple_const_spmat_descr mat,
                                        stipple_const_dnvec_descr x, const void* beta,
                                        stipple_dnvec_descr y, stipple_datatype compute_type,
                                        stipple_spmv_alg alg, stipple_spmv_stage stage,
                                        size_t* buffer_size, void* temp_buffer);
STIPPLE_API stipple_status stipple_spmm(stipple_handle handle, stipple_operation trans_A,
                                        stipple_operation trans_B, const void* alpha,
                                        stipple_const_spmat_descr mat_A,
                                        stipple_const_dnmat_descr mat_B, const void* beta,
                                        stipple_dnmat_descr mat_C, stipple_datatype compute_type,
                                        stipple_spmm_alg alg, stipple_spmm_stage stage,
                                        size_t* buffer_size, void* temp_buffer);

/// alpha op(A) op(B) + beta C for dense A and B, at the entries of the sparse C.
STIPPLE_API stipple_status stipple_sddmm_buffer_size(stipple_handle handle, stipple_operation opA,
                                                     stipple_operation opB, const void* alpha,
                                                     stipple_const_dnmat_descr A,
                                                     stipple_const_dnmat_descr B, const void* beta,
                                                     stipple_spmat_descr C,
                                                     stipple_datatype compute_type,
                                                     stipple_sddmm_alg alg, size_t* buffer_size);
STIPPLE_API stipple_status stipple_sddmm_preprocess(
    stipple_handle handle, stipple_operation opA, stipple_operation opB, const void* alpha,
    stipple_const_dnmat_descr A, stipple_const_dnmat_descr B, const void* beta,
    stipple_spmat_descr C, stipple_datatype compute_type, stipple_sddmm_alg alg, void* temp_buffer);
STIPPLE_API stipple_status stipple_sddmm(stipple_handle handle, stipple_operation opA,
                                         stipple_operation opB, const void* alpha,
                                         stipple_const_dnmat_descr A, stipple_const_dnmat_descr B,
                                         const void* beta, stipple_spmat_descr C,
                                         stipple_datatype compute_type, stipple_sddmm_alg alg,
                                         void* temp_buffer);

/// Gives the descriptor a lossless packed copy of the matrix, which spmv and spmm then read in
/// place of its arrays. `options` is a sum of stipple_optimize_option. Waits.
STIPPLE_API stipple_status stipple_spmat_optimize(stipple_handle handle, stipple_spmat_descr descr,
                                                  int options);
/// Brings that copy up to date with the descriptor's values. Without a copy, it does nothing.
STIPPLE_API stipple_status stipple_spmat_update_values(stipple_handle handle,
                                                       stipple_spmat_descr descr);

STIPPLE_API stipple_status stipple_csrmv_clear(stipple_handle handle, stipple_mat_info info);
STIPPLE_API stipple_status stipple_bsrmv_clear(stipple_handle handle, stipple_mat_info info);

#else

/// A symmetric or Hermitian matrix is read from the triangle that its fill mode names. `info` may
/// be null.
STIPPLE_API stipple_status STIPPLE_TYPED(csrmv)(
    stipple_handle handle, stipple_operation trans, stipple_int m, stipple_int n, stipple_int nnz,
    const STIPPLE_T* alpha, stipple_mat_descr descr, const STIPPLE_T* csr_val,
    const stipple_int* csr_row_ptr, const stipple_int* csr_col_ind, stipple_mat_info info,
    const STIPPLE_T* x, const STIPPLE_T* beta, STIPPLE_T* y);
STIPPLE_API stipple_status STIPPLE_TYPED(csrmv_analysis)(
    stipple_handle handle, stipple_operation trans, stipple_int m, stipple_int n, stipple_int nnz,
    stipple_mat_descr descr, const STIPPLE_T* csr_val, const stipple_int* csr_row_ptr,
    const stipple_int* csr_col_ind, stipple_mat_info info);
STIPPLE_API stipple_status STIPPLE_TYPED(coomv)(stipple_handle handle, stipple_operation trans,
                                                stipple_int m, stipple_int n, stipple_int nnz,
                                                const STIPPLE_T* alpha, stipple_mat_descr descr,
                                                const STIPPLE_T* coo_val,
                                                const stipple_int* coo_row_ind,
                                                const stipple_int* coo_col_ind, const STIPPLE_T* x,
                                                const STIPPLE_T* beta, STIPPLE_T* y);
STIPPLE_API stipple_status STIPPLE_TYPED(ellmv)(stipple_handle handle, stipple_operation trans,
                                                stipple_int m, stipple_int n,
                                                const STIPPLE_T* alpha, stipple_mat_descr descr,
                                                const STIPPLE_T* ell_val,
                                                const stipple_int* ell_col_ind,
                                                stipple_int ell_width, const STIPPLE_T* x,
                                                const STIPPLE_T* beta, STIPPLE_T* y);
STIPPLE_API stipple_status STIPPLE_TYPED(hybmv)(stipple_handle handle, stipple_operation trans,
                                                const STIPPLE_T* alpha, stipple_mat_descr descr,
                                                stipple_hyb_mat hyb, const STIPPLE_T* x,
                                                const STIPPLE_T* beta, STIPPLE_T* y);
STIPPLE_API stipple_status STIPPLE_TYPED(bsrmv)(
    stipple_handle handle, stipple_direction dir, stipple_operation trans, stipple_int mb,
    stipple_int nb, stipple_int nnzb, const STIPPLE_T* alpha, stipple_mat_descr descr,
    const STIPPLE_T* bsr_val, const stipple_int* bsr_row_ptr, const stipple_int* bsr_col_ind,
    stipple_int block_dim, stipple_mat_info info, const STIPPLE_T* x, const STIPPLE_T* beta,
    STIPPLE_T* y);
STIPPLE_API stipple_status STIPPLE_TYPED(bsrmv_analysis)(
    stipple_handle handle, stipple_direction dir, stipple_operation trans, stipple_int mb,
    stipple_int nb, stipple_int nnzb, stipple_mat_descr descr, const STIPPLE_T* bsr_val,
    const stipple_int* bsr_row_ptr, const stipple_int* bsr_col_ind, stipple_int block_dim,
    stipple_mat_info info);
STIPPLE_API stipple_status STIPPLE_TYPED(gebsrmv)(
    stipple_handle handle, stipple_direction dir, stipple_operation trans, stipple_int mb,
    stipple_int nb, stipple_int nnzb, const STIPPLE_T* alpha, stipple_mat_descr descr,
    const STIPPLE_T* bsr_val, const stipple_int* bsr_row_ptr, const stipple_int* bsr_col_ind,
    stipple_int row_block_dim, stipple_int col_block_dim, const STIPPLE_T* x, const STIPPLE_T* beta,
    STIPPLE_T* y);
/// Writes only the block rows in the mask, each of which runs from bsr_row_ptr to bsr_end_ptr. It
/// has no transpose.
STIPPLE_API stipple_status STIPPLE_TYPED(bsrxmv)(
    stipple_handle handle, stipple_direction dir, stipple_operation trans, stipple_int size_of_mask,
    stipple_int mb, stipple_int nb, stipple_int nnzb, const STIPPLE_T* alpha,
    stipple_mat_descr descr, const STIPPLE_T* bsr_val, const stipple_int* bsr_mask_ptr,
    const stipple_int* bsr_row_ptr, const stipple_int* bsr_end_ptr, const stipple_int* bsr_col_ind,
    stipple_int block_dim, const STIPPLE_T* x, const STIPPLE_T* beta, STIPPLE_T* y);

// Dense matrices are stored by column. The sparse one is m x k, or mb x kb blocks, before op.
STIPPLE_API stipple_status STIPPLE_TYPED(csrmm)(
    stipple_handle handle, stipple_operation trans_A, stipple_operation trans_B, stipple_int m,
    stipple_int n, stipple_int k, stipple_int nnz, const STIPPLE_T* alpha, stipple_mat_descr descr,
    const STIPPLE_T* csr_val, const stipple_int* csr_row_ptr, const stipple_int* csr_col_ind,
    const STIPPLE_T* B, stipple_int ldb, const STIPPLE_T* beta, STIPPLE_T* C, stipple_int ldc);
STIPPLE_API stipple_status STIPPLE_TYPED(bsrmm)(
    stipple_handle handle, stipple_direction dir, stipple_operation trans_A,
    stipple_operation trans_B, stipple_int mb, stipple_int n, stipple_int kb, stipple_int nnzb,
    const STIPPLE_T* alpha, stipple_mat_descr descr, const STIPPLE_T* bsr_val,
    const stipple_int* bsr_row_ptr, const stipple_int* bsr_col_ind, stipple_int block_dim,
    const STIPPLE_T* B, stipple_int ldb, const STIPPLE_T* beta, STIPPLE_T* C, stipple_int ldc);
STIPPLE_API stipple_status STIPPLE_TYPED(gebsrmm)(
    stipple_handle handle, stipple_direction dir, stipple_operation trans_A,
    stipple_operation trans_B, stipple_int mb, stipple_int n, stipple_int kb, stipple_int nnzb,
    const STIPPLE_T* alpha, stipple_mat_descr descr, const STIPPLE_T* bsr_val,
    const stipple_int* bsr_row_ptr, const stipple_int* bsr_col_ind, stipple_int row_block_dim,
    stipple_int col_block_dim, const STIPPLE_T* B, stipple_int ldb, const STIPPLE_T* beta,
    STIPPLE_T* C, stipple_int ldc);
/// C = alpha op(A) op(B) + beta C for a dense op(A) of m x k, and a sparse op(B) of k x n.
STIPPLE_API stipple_status STIPPLE_TYPED(gemmi)(
    stipple_handle handle, stipple_operation trans_A, stipple_operation trans_B, stipple_int m,
    stipple_int n, stipple_int k, stipple_int nnz, const STIPPLE_T* alpha, const STIPPLE_T* A,
    stipple_int lda, stipple_mat_descr descr, const STIPPLE_T* csr_val,
    const stipple_int* csr_row_ptr, const stipple_int* csr_col_ind, const STIPPLE_T* beta,
    STIPPLE_T* C, stipple_int ldc);

#endif
