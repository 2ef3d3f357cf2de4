// op(A) y = alpha x, for the triangle and the diagonal that A's descriptor names. Analysis keeps
// only the pattern, and a solve that finds none makes it.
#ifndef STIPPLE_T

// These have no query, so a bad pivot is their status: at once if it is missing, and else from the
// next call that waits.
STIPPLE_API stipple_status stipple_spsv(stipple_handle handle, stipple_operation trans,
                                        const void* alpha, stipple_const_spmat_descr mat,
                                        stipple_const_dnvec_descr x, stipple_dnvec_descr y,
                                        stipple_datatype compute_type, stipple_spsv_alg alg,
                                        stipple_spsv_stage stage, size_t* buffer_size,
                                        void* temp_buffer);
STIPPLE_API stipple_status stipple_spsm(stipple_handle handle, stipple_operation trans_A,
                                        stipple_operation trans_B, const void* alpha,
                                        stipple_const_spmat_descr matA,
                                        stipple_const_dnmat_descr matB, stipple_dnmat_descr matC,
                                        stipple_datatype compute_type, stipple_spsm_alg alg,
                                        stipple_spsm_stage stage, size_t* buffer_size,
                                        void* temp_buffer);
STIPPLE_API stipple_status stipple_spitsv(stipple_handle handle, stipple_int* host_nmaxiter,
                                          const void* host_tol, void* host_history,
                                          stipple_operation trans, const void* alpha,
                                          stipple_spmat_descr mat, stipple_dnvec_descr x,
                                          stipple_dnvec_descr y, stipple_datatype compute_type,
                                          stipple_spitsv_alg alg, stipple_spitsv_stage stage,
                                          size_t* buffer_size, void* temp_buffer);

// Each waits, and gives zero_pivot and the first row or block row whose diagonal is missing, zero
// or not finite; or success and -1. Solves go on as if it were one. Once reported, a value is
// forgotten by the next solve.
STIPPLE_API stipple_status stipple_csrsv_zero_pivot(stipple_handle handle, stipple_mat_descr descr,
                                                    stipple_mat_info info, stipple_int* position);
STIPPLE_API stipple_status stipple_csrsm_zero_pivot(stipple_handle handle, stipple_mat_info info,
                                                    stipple_int* position);
STIPPLE_API stipple_status stipple_bsrsv_zero_pivot(stipple_handle handle, stipple_mat_info info,
                                                    stipple_int* position);
STIPPLE_API stipple_status stipple_bsrsm_zero_pivot(stipple_handle handle, stipple_mat_info info,
                                                    stipple_int* position);
STIPPLE_API stipple_status stipple_csritsv_zero_pivot(stipple_handle handle,
                                                      stipple_mat_descr descr,
                                                      stipple_mat_info info, stipple_int* position);

STIPPLE_API stipple_status stipple_csrsv_clear(stipple_handle handle, stipple_mat_descr descr,
                                               stipple_mat_info info);
STIPPLE_API stipple_status stipple_csrsm_clear(stipple_handle handle, stipple_mat_info info);
STIPPLE_API stipple_status stipple_bsrsv_clear(stipple_handle handle, stipple_mat_info info);
STIPPLE_API stipple_status stipple_bsrsm_clear(stipple_handle handle, stipple_mat_info info);
STIPPLE_API stipple_status stipple_csritsv_clear(stipple_handle handle, stipple_mat_descr descr,
                                                 stipple_mat_info info);

#else

STIPPLE_API stipple_status STIPPLE_TYPED(csrsv_buffer_size)(
    stipple_handle handle, stipple_operation trans, stipple_int m, stipple_int nnz,
    stipple_mat_descr descr, const STIPPLE_T* csr_val, const stipple_int* csr_row_ptr,
    const stipple_int* csr_col_ind, stipple_mat_info info, size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(csrsv_analysis)(
    stipple_handle handle, stipple_operation trans, stipple_int m, stipple_int nnz,
    stipple_mat_descr descr, const STIPPLE_T* csr_val, const stipple_int* csr_row_ptr,
    const stipple_int* csr_col_ind, stipple_mat_info info, stipple_analysis_policy analysis,
    stipple_solve_policy solve, void* temp_buffer);
STIPPLE_API stipple_status STIPPLE_TYPED(csrsv_solve)(
    stipple_handle handle, stipple_operation trans, stipple_int m, stipple_int nnz,
    const STIPPLE_T* alpha, stipple_mat_descr descr, const STIPPLE_T* csr_val,
    const stipple_int* csr_row_ptr, const stipple_int* csr_col_ind, stipple_mat_info info,
    const STIPPLE_T* x, STIPPLE_T* y, stipple_solve_policy policy, void* temp_buffer);

STIPPLE_API stipple_status STIPPLE_TYPED(bsrsv_buffer_size)(
    stipple_handle handle, stipple_direction dir, stipple_operation trans, stipple_int mb,
    stipple_int nnzb, stipple_mat_descr descr, const STIPPLE_T* bsr_val,
    const stipple_int* bsr_row_ptr, const stipple_int* bsr_col_ind, stipple_int block_dim,
    stipple_mat_info info, size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(bsrsv_analysis)(
    stipple_handle handle, stipple_direction dir, stipple_operation trans, stipple_int mb,
    stipple_int nnzb, stipple_mat_descr descr, const STIPPLE_T* bsr_val,
    const stipple_int* bsr_row_ptr, const stipple_int* bsr_col_ind, stipple_int block_dim,
    stipple_mat_info info, stipple_analysis_policy analysis, stipple_solve_policy solve,
    void* temp_buffer);
STIPPLE_API stipple_status STIPPLE_TYPED(bsrsv_solve)(
    stipple_handle handle, stipple_direction dir, stipple_operation trans, stipple_int mb,
    stipple_int nnzb, const STIPPLE_T* alpha, stipple_mat_descr descr, const STIPPLE_T* bsr_val,
    const stipple_int* bsr_row_ptr, const stipple_int* bsr_col_ind, stipple_int block_dim,
    stipple_mat_info info, const STIPPLE_T* x, STIPPLE_T* y, stipple_solve_policy policy,
    void* temp_buffer);

// op(A) op(X) = alpha op(B), with B and X stored by column. csrsm writes X over B.
STIPPLE_API stipple_status STIPPLE_TYPED(csrsm_buffer_size)(
    stipple_handle handle, stipple_operation trans_A, stipple_operation trans_B, stipple_int m,
    stipple_int nrhs, stipple_int nnz, const STIPPLE_T* alpha, stipple_mat_descr descr,
    const STIPPLE_T* csr_val, const stipple_int* csr_row_ptr, const stipple_int* csr_col_ind,
    const STIPPLE_T* B, stipple_int ldb, stipple_mat_info info, stipple_solve_policy policy,
    size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(csrsm_analysis)(
    stipple_handle handle, stipple_operation trans_A, stipple_operation trans_B, stipple_int m,
    stipple_int nrhs, stipple_int nnz, const STIPPLE_T* alpha, stipple_mat_descr descr,
    const STIPPLE_T* csr_val, const stipple_int* csr_row_ptr, const stipple_int* csr_col_ind,
    const STIPPLE_T* B, stipple_int ldb, stipple_mat_info info, stipple_analysis_policy analysis,
    stipple_solve_policy solve, void* temp_buffer);
STIPPLE_API stipple_status STIPPLE_TYPED(csrsm_solve)(
    stipple_handle handle, stipple_operation trans_A, stipple_operation trans_B, stipple_int m,
    stipple_int nrhs, stipple_int nnz, const STIPPLE_T* alpha, stipple_mat_descr descr,
    const STIPPLE_T* csr_val, const stipple_int* csr_row_ptr, const stipple_int* csr_col_ind,
    STIPPLE_T* B, stipple_int ldb, stipple_mat_info info, stipple_solve_policy policy,
    void* temp_buffer);

STIPPLE_API stipple_status STIPPLE_TYPED(bsrsm_buffer_size)(
    stipple_handle handle, stipple_direction dir, stipple_operation trans_A,
    stipple_operation trans_X, stipple_int mb, stipple_int nrhs, stipple_int nnzb,
    stipple_mat_descr descr, const STIPPLE_T* bsr_val, const stipple_int* bsr_row_ptr,
    const stipple_int* bsr_col_ind, stipple_int block_dim, stipple_mat_info info,
    size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(bsrsm_analysis)(
    stipple_handle handle, stipple_direction dir, stipple_operation trans_A,
    stipple_operation trans_X, stipple_int mb, stipple_int nrhs, stipple_int nnzb,
    stipple_mat_descr descr, const STIPPLE_T* bsr_val, const stipple_int* bsr_row_ptr,
    const stipple_int* bsr_col_ind, stipple_int block_dim, stipple_mat_info info,
    stipple_analysis_policy analysis, stipple_solve_policy solve, void* temp_buffer);
STIPPLE_API stipple_status STIPPLE_TYPED(bsrsm_solve)(
    stipple_handle handle, stipple_direction dir, stipple_operation trans_A,
    stipple_operation trans_X, stipple_int mb, stipple_int nrhs, stipple_int nnzb,
    const STIPPLE_T* alpha, stipple_mat_descr descr, const STIPPLE_T* bsr_val,
    const stipple_int* bsr_row_ptr, const stipple_int* bsr_col_ind, stipple_int block_dim,
    stipple_mat_info info, const STIPPLE_T* B, stipple_int ldb, STIPPLE_T* X, stipple_int ldx,
    stipple_solve_policy policy, void* temp_buffer);

STIPPLE_API stipple_status STIPPLE_TYPED(csritsv_buffer_size)(
    stipple_handle handle, stipple_operation trans, stipple_int m, stipple_int nnz,
    stipple_mat_descr descr, const STIPPLE_T* csr_val, const stipple_int* csr_row_ptr,
    const stipple_int* csr_col_ind, stipple_mat_info info, size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(csritsv_analysis)(
    stipple_handle handle, stipple_operation trans, stipple_int m, stipple_int nnz,
    stipple_mat_descr descr, const STIPPLE_T* csr_val, const stipple_int* csr_row_ptr,
    const stipple_int* csr_col_ind, stipple_mat_info info, stipple_analysis_policy analysis,
    stipple_solve_policy solve, void* temp_buffer);
/// Jacobi sweeps from the y that is given, until the largest element of the residual is at most
/// *host_tol; *host_nmaxiter then becomes their number. host_tol and host_history may be null. A
/// bad pivot leaves y as it was. Waits.
STIPPLE_API stipple_status STIPPLE_TYPED(csritsv_solve)(
    stipple_handle handle, stipple_int* host_nmaxiter, const STIPPLE_R* host_tol,
    STIPPLE_R* host_history, stipple_operation trans, stipple_int m, stipple_int nnz,
    const STIPPLE_T* alpha, stipple_mat_descr descr, const STIPPLE_T* csr_val,
    const stipple_int* csr_row_ptr, const stipple_int* csr_col_ind, stipple_mat_info info,
    const STIPPLE_T* x, STIPPLE_T* y, stipple_solve_policy policy, void* temp_buffer);

#endif
