// ILU(0) and IC(0). Factoring in place does not wait, and a bad pivot leaves the values as they
// were. IC(0) reads and writes the lower triangle.
#ifndef STIPPLE_T

// Each waits, and gives zero_pivot and the first row or block row that the last factorisation could
// not use; or success and -1.
STIPPLE_API stipple_status stipple_csrilu0_zero_pivot(stipple_handle handle, stipple_mat_info info,
                                                      stipple_int* position);
STIPPLE_API stipple_status stipple_csric0_zero_pivot(stipple_handle handle, stipple_mat_info info,
                                                     stipple_int* position);
STIPPLE_API stipple_status stipple_bsrilu0_zero_pivot(stipple_handle handle, stipple_mat_info info,
                                                      stipple_int* position);
STIPPLE_API stipple_status stipple_bsric0_zero_pivot(stipple_handle handle, stipple_mat_info info,
                                                     stipple_int* position);

// The first such row, or an earlier one whose factor has a diagonal element within the tolerance of
// zero; or -1. The status is success.
STIPPLE_API stipple_status stipple_csrilu0_singular_pivot(stipple_handle handle,
                                                          stipple_mat_info info,
                                                          stipple_int* position);
STIPPLE_API stipple_status stipple_csric0_singular_pivot(stipple_handle handle,
                                                         stipple_mat_info info,
                                                         stipple_int* position);
STIPPLE_API stipple_status stipple_csrilu0_set_tolerance(stipple_handle handle,
                                                         stipple_mat_info info, double tolerance);
STIPPLE_API stipple_status stipple_csrilu0_get_tolerance(stipple_handle handle,
                                                         stipple_mat_info info, double* tolerance);
STIPPLE_API stipple_status stipple_csric0_set_tolerance(stipple_handle handle,
                                                        stipple_mat_info info, double tolerance);
STIPPLE_API stipple_status stipple_csric0_get_tolerance(stipple_handle handle,
                                                        stipple_mat_info info, double* tolerance);

STIPPLE_API stipple_status stipple_csrilu0_clear(stipple_handle handle, stipple_mat_info info);
STIPPLE_API stipple_status stipple_csric0_clear(stipple_handle handle, stipple_mat_info info);
STIPPLE_API stipple_status stipple_bsrilu0_clear(stipple_handle handle, stipple_mat_info info);
STIPPLE_API stipple_status stipple_bsric0_clear(stipple_handle handle, stipple_mat_info info);

// The boosts below, with a tolerance in double precision.
STIPPLE_API stipple_status stipple_dscsrilu0_numeric_boost(stipple_handle handle,
                                                           stipple_mat_info info, int enable_boost,
                                                           const double* boost_tol,
                                                           const float* boost_val);
STIPPLE_API stipple_status stipple_dccsrilu0_numeric_boost(stipple_handle handle,
                                                           stipple_mat_info info, int enable_boost,
                                                           const double* boost_tol,
                                                           const stipple_float_complex* boost_val);
STIPPLE_API stipple_status stipple_dsbsrilu0_numeric_boost(stipple_handle handle,
                                                           stipple_mat_info info, int enable_boost,
                                                           const double* boost_tol,
                                                           const float* boost_val);
STIPPLE_API stipple_status stipple_dcbsrilu0_numeric_boost(stipple_handle handle,
                                                           stipple_mat_info info, int enable_boost,
                                                           const double* boost_tol,
                                                           const stipple_float_complex* boost_val);

STIPPLE_API stipple_status stipple_csritilu0_buffer_size(
    stipple_handle handle, stipple_itilu0_alg alg, stipple_int option, stipple_int nmaxiter,
    stipple_int m, stipple_int nnz, const stipple_int* csr_row_ptr, const stipple_int* csr_col_ind,
    stipple_index_base idx_base, stipple_datatype datatype, size_t* buffer_size);
STIPPLE_API stipple_status stipple_csritilu0_preprocess(
    stipple_handle handle, stipple_itilu0_alg alg, stipple_int option, stipple_int nmaxiter,
    stipple_int m, stipple_int nnz, const stipple_int* csr_row_ptr, const stipple_int* csr_col_ind,
    stipple_index_base idx_base, stipple_datatype datatype, size_t buffer_size, void* buffer);

#else

STIPPLE_API stipple_status STIPPLE_TYPED(csrilu0_buffer_size)(
    stipple_handle handle, stipple_int m, stipple_int nnz, stipple_mat_descr descr,
    const STIPPLE_T* csr_val, const stipple_int* csr_row_ptr, const stipple_int* csr_col_ind,
    stipple_mat_info info, size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(csrilu0_analysis)(
    stipple_handle handle, stipple_int m, stipple_int nnz, stipple_mat_descr descr,
    const STIPPLE_T* csr_val, const stipple_int* csr_row_ptr, const stipple_int* csr_col_ind,
    stipple_mat_info info, stipple_analysis_policy analysis, stipple_solve_policy solve,
    void* temp_buffer);
STIPPLE_API stipple_status STIPPLE_TYPED(csrilu0)(
    stipple_handle handle, stipple_int m, stipple_int nnz, stipple_mat_descr descr,
    STIPPLE_T* csr_val, const stipple_int* csr_row_ptr, const stipple_int* csr_col_ind,
    stipple_mat_info info, stipple_solve_policy policy, void* temp_buffer);

STIPPLE_API stipple_status STIPPLE_TYPED(csric0_buffer_size)(
    stipple_handle handle, stipple_int m, stipple_int nnz, stipple_mat_descr descr,
    const STIPPLE_T* csr_val, const stipple_int* csr_row_ptr, const stipple_int* csr_col_ind,
    stipple_mat_info info, size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(csric0_analysis)(
    stipple_handle handle, stipple_int m, stipple_int nnz, stipple_mat_descr descr,
    const STIPPLE_T* csr_val, const stipple_int* csr_row_ptr, const stipple_int* csr_col_ind,
    stipple_mat_info info, stipple_analysis_policy analysis, stipple_solve_policy solve,
    void* temp_buffer);
STIPPLE_API stipple_status STIPPLE_TYPED(csric0)(stipple_handle handle, stipple_int m,
                                                 stipple_int nnz, stipple_mat_descr descr,
                                                 STIPPLE_T* csr_val, const stipple_int* csr_row_ptr,
                                                 const stipple_int* csr_col_ind,
                                                 stipple_mat_info info, stipple_solve_policy policy,
                                                 void* temp_buffer);

STIPPLE_API stipple_status STIPPLE_TYPED(bsrilu0_buffer_size)(
    stipple_handle handle, stipple_direction dir, stipple_int mb, stipple_int nnzb,
    stipple_mat_descr descr, const STIPPLE_T* bsr_val, const stipple_int* bsr_row_ptr,
    const stipple_int* bsr_col_ind, stipple_int block_dim, stipple_mat_info info,
    size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(bsrilu0_analysis)(
    stipple_handle handle, stipple_direction dir, stipple_int mb, stipple_int nnzb,
    stipple_mat_descr descr, const STIPPLE_T* bsr_val, const stipple_int* bsr_row_ptr,
    const stipple_int* bsr_col_ind, stipple_int block_dim, stipple_mat_info info,
    stipple_analysis_policy analysis, stipple_solve_policy solve, void* temp_buffer);
STIPPLE_API stipple_status STIPPLE_TYPED(bsrilu0)(stipple_handle handle, stipple_direction dir,
                                                  stipple_int mb, stipple_int nnzb,
                                                  stipple_mat_descr descr, STIPPLE_T* bsr_val,
                                                  const stipple_int* bsr_row_ptr,
                                                  const stipple_int* bsr_col_ind,
                                                  stipple_int block_dim, stipple_mat_info info,
                                                  stipple_solve_policy policy, void* temp_buffer);

STIPPLE_API stipple_status STIPPLE_TYPED(bsric0_buffer_size)(
    stipple_handle handle, stipple_direction dir, stipple_int mb, stipple_int nnzb,
    stipple_mat_descr descr, const STIPPLE_T* bsr_val, const stipple_int* bsr_row_ptr,
    const stipple_int* bsr_col_ind, stipple_int block_dim, stipple_mat_info info,
    size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(bsric0_analysis)(
    stipple_handle handle, stipple_direction dir, stipple_int mb, stipple_int nnzb,
    stipple_mat_descr descr, const STIPPLE_T* bsr_val, const stipple_int* bsr_row_ptr,
    const stipple_int* bsr_col_ind, stipple_int block_dim, stipple_mat_info info,
    stipple_analysis_policy analysis, stipple_solve_policy solve, void* temp_buffer);
STIPPLE_API stipple_status STIPPLE_TYPED(bsric0)(stipple_handle handle, stipple_direction dir,
                                                 stipple_int mb, stipple_int nnzb,
                                                 stipple_mat_descr descr, STIPPLE_T* bsr_val,
                                                 const stipple_int* bsr_row_ptr,
                                                 const stipple_int* bsr_col_ind,
                                                 stipple_int block_dim, stipple_mat_info info,
                                                 stipple_solve_policy policy, void* temp_buffer);

/// A pivot whose magnitude is at most *boost_tol becomes *boost_val. Both are read now.
STIPPLE_API stipple_status STIPPLE_TYPED(csrilu0_numeric_boost)(stipple_handle handle,
                                                                stipple_mat_info info,
                                                                int enable_boost,
                                                                const STIPPLE_R* boost_tol,
                                                                const STIPPLE_T* boost_val);
STIPPLE_API stipple_status STIPPLE_TYPED(bsrilu0_numeric_boost)(stipple_handle handle,
                                                                stipple_mat_info info,
                                                                int enable_boost,
                                                                const STIPPLE_R* boost_tol,
                                                                const STIPPLE_T* boost_val);

/// ILU(0) by fixed-point sweeps, which start from A. The two async algorithms do not repeat to the
/// bit. With the option stopping_criteria they end at `tol`, and *nmaxiter becomes their number.
/// Waits.
STIPPLE_API stipple_status STIPPLE_TYPED(csritilu0_compute)(
    stipple_handle handle, stipple_itilu0_alg alg, stipple_int option, stipple_int* nmaxiter,
    STIPPLE_R tol, stipple_int m, stipple_int nnz, const stipple_int* csr_row_ptr,
    const stipple_int* csr_col_ind, const STIPPLE_T* csr_val, STIPPLE_T* ilu0,
    stipple_index_base idx_base, size_t buffer_size, void* buffer);
/// The residuals of the handle's last computation, on the host: from data[0] if it had the option
/// compute_nrm_correction, and from data[*niter] if it had compute_nrm_residual.
STIPPLE_API stipple_status STIPPLE_TYPED(csritilu0_history)(stipple_handle handle,
                                                            stipple_itilu0_alg alg,
                                                            stipple_int* niter, STIPPLE_R* data,
                                                            size_t buffer_size, void* buffer);

#endif
