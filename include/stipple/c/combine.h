// Sums, alpha A + beta B, and products, alpha op(A) op(B) + beta D, with a sparse result C.
// Counting writes C's offsets and its number of entries; filling writes its columns and values, and
// needs the same patterns. A null alpha or beta leaves a term out of a product.
#ifndef STIPPLE_T

/// The stage nnz counts, and compute fills. Or symbolic writes the columns, and numeric the values
/// as often as they change. A D without entries is left out.
STIPPLE_API stipple_status stipple_spgemm(stipple_handle handle, stipple_operation trans_A,
                                          stipple_operation trans_B, const void* alpha,
                                          stipple_const_spmat_descr A, stipple_const_spmat_descr B,
                                          const void* beta, stipple_const_spmat_descr D,
                                          stipple_spmat_descr C, stipple_datatype compute_type,
                                          stipple_spgemm_alg alg, stipple_spgemm_stage stage,
                                          size_t* buffer_size, void* temp_buffer);

STIPPLE_API stipple_status
stipple_csrgeam_nnz(stipple_handle handle, stipple_int m, stipple_int n, stipple_mat_descr descr_A,
                    stipple_int nnz_A, const stipple_int* csr_row_ptr_A,
                    const stipple_int* csr_col_ind_A, stipple_mat_descr descr_B, stipple_int nnz_B,
                    const stipple_int* csr_row_ptr_B, const stipple_int* csr_col_ind_B,
                    stipple_mat_descr descr_C, stipple_int* csr_row_ptr_C, stipple_int* nnz_C);
STIPPLE_API stipple_status stipple_bsrgeam_nnzb(
    stipple_handle handle, stipple_direction dir, stipple_int mb, stipple_int nb,
    stipple_int block_dim, stipple_mat_descr descr_A, stipple_int nnzb_A,
    const stipple_int* bsr_row_ptr_A, const stipple_int* bsr_col_ind_A, stipple_mat_descr descr_B,
    stipple_int nnzb_B, const stipple_int* bsr_row_ptr_B, const stipple_int* bsr_col_ind_B,
    stipple_mat_descr descr_C, stipple_int* bsr_row_ptr_C, stipple_int* nnzb_C);
/// Has the terms that the buffer size was asked for.
STIPPLE_API stipple_status stipple_csrgemm_nnz(
    stipple_handle handle, stipple_operation trans_A, stipple_operation trans_B, stipple_int m,
    stipple_int n, stipple_int k, stipple_mat_descr descr_A, stipple_int nnz_A,
    const stipple_int* csr_row_ptr_A, const stipple_int* csr_col_ind_A, stipple_mat_descr descr_B,
    stipple_int nnz_B, const stipple_int* csr_row_ptr_B, const stipple_int* csr_col_ind_B,
    stipple_mat_descr descr_D, stipple_int nnz_D, const stipple_int* csr_row_ptr_D,
    const stipple_int* csr_col_ind_D, stipple_mat_descr descr_C, stipple_int* csr_row_ptr_C,
    stipple_int* nnz_C, stipple_mat_info info_C, void* temp_buffer);
STIPPLE_API stipple_status stipple_bsrgemm_nnzb(
    stipple_handle handle, stipple_direction dir, stipple_operation trans_A,
    stipple_operation trans_B, stipple_int mb, stipple_int nb, stipple_int kb,
    stipple_int block_dim, stipple_mat_descr descr_A, stipple_int nnzb_A,
    const stipple_int* bsr_row_ptr_A, const stipple_int* bsr_col_ind_A, stipple_mat_descr descr_B,
    stipple_int nnzb_B, const stipple_int* bsr_row_ptr_B, const stipple_int* bsr_col_ind_B,
    stipple_mat_descr descr_D, stipple_int nnzb_D, const stipple_int* bsr_row_ptr_D,
    const stipple_int* bsr_col_ind_D, stipple_mat_descr descr_C, stipple_int* bsr_row_ptr_C,
    stipple_int* nnzb_C, stipple_mat_info info_C, void* temp_buffer);
STIPPLE_API stipple_status stipple_csrgemm_symbolic(
    stipple_handle handle, stipple_operation trans_A, stipple_operation trans_B, stipple_int m,
    stipple_int n, stipple_int k, stipple_mat_descr descr_A, stipple_int nnz_A,
    const stipple_int* csr_row_ptr_A, const stipple_int* csr_col_ind_A, stipple_mat_descr descr_B,
    stipple_int nnz_B, const stipple_int* csr_row_ptr_B, const stipple_int* csr_col_ind_B,
    stipple_mat_descr descr_D, stipple_int nnz_D, const stipple_int* csr_row_ptr_D,
    const stipple_int* csr_col_ind_D, stipple_mat_descr descr_C, stipple_int nnz_C,
    const stipple_int* csr_row_ptr_C, stipple_int* csr_col_ind_C, stipple_mat_info info_C,
    void* temp_buffer);

#else

STIPPLE_API stipple_status STIPPLE_TYPED(csrgeam)(
    stipple_handle handle, stipple_int m, stipple_int n, const STIPPLE_T* alpha,
    stipple_mat_descr descr_A, stipple_int nnz_A, const STIPPLE_T* csr_val_A,
    const stipple_int* csr_row_ptr_A, const stipple_int* csr_col_ind_A, const STIPPLE_T* beta,
    stipple_mat_descr descr_B, stipple_int nnz_B, const STIPPLE_T* csr_val_B,
    const stipple_int* csr_row_ptr_B, const stipple_int* csr_col_ind_B, stipple_mat_descr descr_C,
    STIPPLE_T* csr_val_C, const stipple_int* csr_row_ptr_C, stipple_int* csr_col_ind_C);
STIPPLE_API stipple_status STIPPLE_TYPED(bsrgeam)(
    stipple_handle handle, stipple_direction dir, stipple_int mb, stipple_int nb,
    stipple_int block_dim, const STIPPLE_T* alpha, stipple_mat_descr descr_A, stipple_int nnzb_A,
    const STIPPLE_T* bsr_val_A, const stipple_int* bsr_row_ptr_A, const stipple_int* bsr_col_ind_A,
    const STIPPLE_T* beta, stipple_mat_descr descr_B, stipple_int nnzb_B,
    const STIPPLE_T* bsr_val_B, const stipple_int* bsr_row_ptr_B, const stipple_int* bsr_col_ind_B,
    stipple_mat_descr descr_C, STIPPLE_T* bsr_val_C, const stipple_int* bsr_row_ptr_C,
    stipple_int* bsr_col_ind_C);
STIPPLE_API stipple_status STIPPLE_TYPED(csrgemm_buffer_size)(
    stipple_handle handle, stipple_operation trans_A, stipple_operation trans_B, stipple_int m,
    stipple_int n, stipple_int k, const STIPPLE_T* alpha, stipple_mat_descr descr_A,
    stipple_int nnz_A, const stipple_int* csr_row_ptr_A, const stipple_int* csr_col_ind_A,
    stipple_mat_descr descr_B, stipple_int nnz_B, const stipple_int* csr_row_ptr_B,
    const stipple_int* csr_col_ind_B, const STIPPLE_T* beta, stipple_mat_descr descr_D,
    stipple_int nnz_D, const stipple_int* csr_row_ptr_D, const stipple_int* csr_col_ind_D,
    stipple_mat_info info_C, size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(csrgemm)(
    stipple_handle handle, stipple_operation trans_A, stipple_operation trans_B, stipple_int m,
    stipple_int n, stipple_int k, const STIPPLE_T* alpha, stipple_mat_descr descr_A,
    stipple_int nnz_A, const STIPPLE_T* csr_val_A, const stipple_int* csr_row_ptr_A,
    const stipple_int* csr_col_ind_A, stipple_mat_descr descr_B, stipple_int nnz_B,
    const STIPPLE_T* csr_val_B, const stipple_int* csr_row_ptr_B, const stipple_int* csr_col_ind_B,
    const STIPPLE_T* beta, stipple_mat_descr descr_D, stipple_int nnz_D, const STIPPLE_T* csr_val_D,
    const stipple_int* csr_row_ptr_D, const stipple_int* csr_col_ind_D, stipple_mat_descr descr_C,
    STIPPLE_T* csr_val_C, const stipple_int* csr_row_ptr_C, stipple_int* csr_col_ind_C,
    stipple_mat_info info_C, void* temp_buffer);
/// After csrgemm_symbolic, it neither allocates nor waits.
STIPPLE_API stipple_status STIPPLE_TYPED(csrgemm_numeric)(
    stipple_handle handle, stipple_operation trans_A, stipple_operation trans_B, stipple_int m,
    stipple_int n, stipple_int k, const STIPPLE_T* alpha, stipple_mat_descr descr_A,
    stipple_int nnz_A, const STIPPLE_T* csr_val_A, const stipple_int* csr_row_ptr_A,
    const stipple_int* csr_col_ind_A, stipple_mat_descr descr_B, stipple_int nnz_B,
    const STIPPLE_T* csr_val_B, const stipple_int* csr_row_ptr_B, const stipple_int* csr_col_ind_B,
    const STIPPLE_T* beta, stipple_mat_descr descr_D, stipple_int nnz_D, const STIPPLE_T* csr_val_D,
    const stipple_int* csr_row_ptr_D, const stipple_int* csr_col_ind_D, stipple_mat_descr descr_C,
    stipple_int nnz_C, STIPPLE_T* csr_val_C, const stipple_int* csr_row_ptr_C,
    const stipple_int* csr_col_ind_C, stipple_mat_info info_C, void* temp_buffer);
STIPPLE_API stipple_status STIPPLE_TYPED(bsrgemm_buffer_size)(
    stipple_handle handle, stipple_direction dir, stipple_operation trans_A,
    stipple_operation trans_B, stipple_int mb, stipple_int nb, stipple_int kb,
    stipple_int block_dim, const STIPPLE_T* alpha, stipple_mat_descr descr_A, stipple_int nnzb_A,
    const stipple_int* bsr_row_ptr_A, const stipple_int* bsr_col_ind_A, stipple_mat_descr descr_B,
    stipple_int nnzb_B, const stipple_int* bsr_row_ptr_B, const stipple_int* bsr_col_ind_B,
    const STIPPLE_T* beta, stipple_mat_descr descr_D, stipple_int nnzb_D,
    const stipple_int* bsr_row_ptr_D, const stipple_int* bsr_col_ind_D, stipple_mat_info info_C,
    size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(bsrgemm)(
    stipple_handle handle, stipple_direction dir, stipple_operation trans_A,
    stipple_operation trans_B, stipple_int mb, stipple_int nb, stipple_int kb,
    stipple_int block_dim, const STIPPLE_T* alpha, stipple_mat_descr descr_A, stipple_int nnzb_A,
    const STIPPLE_T* bsr_val_A, const stipple_int* bsr_row_ptr_A, const stipple_int* bsr_col_ind_A,
    stipple_mat_descr descr_B, stipple_int nnzb_B, const STIPPLE_T* bsr_val_B,
    const stipple_int* bsr_row_ptr_B, const stipple_int* bsr_col_ind_B, const STIPPLE_T* beta,
    stipple_mat_descr descr_D, stipple_int nnzb_D, const STIPPLE_T* bsr_val_D,
    const stipple_int* bsr_row_ptr_D, const stipple_int* bsr_col_ind_D, stipple_mat_descr descr_C,
    STIPPLE_T* bsr_val_C, const stipple_int* bsr_row_ptr_C, stipple_int* bsr_col_ind_C,
    stipple_mat_info info_C, void* temp_buffer);

#endif
