// Validating a matrix's data. What is wrong with it goes to data_status, on the host, and is no
// failure of the call. All wait.
#ifndef STIPPLE_T

STIPPLE_API stipple_status stipple_check_spmat(stipple_handle handle, stipple_const_spmat_descr mat,
                                               stipple_data_status* data_status,
                                               stipple_check_spmat_stage stage, size_t* buffer_size,
                                               void* temp_buffer);
STIPPLE_API stipple_status stipple_check_matrix_hyb_buffer_size(
    stipple_handle handle, stipple_hyb_mat hyb, stipple_index_base idx_base,
    stipple_matrix_type matrix_type, stipple_fill_mode uplo, stipple_storage_mode storage,
    size_t* buffer_size);
STIPPLE_API stipple_status stipple_check_matrix_hyb(
    stipple_handle handle, stipple_hyb_mat hyb, stipple_index_base idx_base,
    stipple_matrix_type matrix_type, stipple_fill_mode uplo, stipple_storage_mode storage,
    stipple_data_status* data_status, void* temp_buffer);

#else

STIPPLE_API stipple_status STIPPLE_TYPED(check_matrix_csr_buffer_size)(
    stipple_handle handle, stipple_int m, stipple_int n, stipple_int nnz, const STIPPLE_T* csr_val,
    const stipple_int* csr_row_ptr, const stipple_int* csr_col_ind, stipple_index_base idx_base,
    stipple_matrix_type matrix_type, stipple_fill_mode uplo, stipple_storage_mode storage,
    size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(check_matrix_csr)(
    stipple_handle handle, stipple_int m, stipple_int n, stipple_int nnz, const STIPPLE_T* csr_val,
    const stipple_int* csr_row_ptr, const stipple_int* csr_col_ind, stipple_index_base idx_base,
    stipple_matrix_type matrix_type, stipple_fill_mode uplo, stipple_storage_mode storage,
    stipple_data_status* data_status, void* temp_buffer);
STIPPLE_API stipple_status STIPPLE_TYPED(check_matrix_csc_buffer_size)(
    stipple_handle handle, stipple_int m, stipple_int n, stipple_int nnz, const STIPPLE_T* csc_val,
    const stipple_int* csc_col_ptr, const stipple_int* csc_row_ind, stipple_index_base idx_base,
    stipple_matrix_type matrix_type, stipple_fill_mode uplo, stipple_storage_mode storage,
    size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(check_matrix_csc)(
    stipple_handle handle, stipple_int m, stipple_int n, stipple_int nnz, const STIPPLE_T* csc_val,
    const stipple_int* csc_col_ptr, const stipple_int* csc_row_ind, stipple_index_base idx_base,
    stipple_matrix_type matrix_type, stipple_fill_mode uplo, stipple_storage_mode storage,
    stipple_data_status* data_status, void* temp_buffer);
STIPPLE_API stipple_status STIPPLE_TYPED(check_matrix_coo_buffer_size)(
    stipple_handle handle, stipple_int m, stipple_int n, stipple_int nnz, const STIPPLE_T* coo_val,
    const stipple_int* coo_row_ind, const stipple_int* coo_col_ind, stipple_index_base idx_base,
    stipple_matrix_type matrix_type, stipple_fill_mode uplo, stipple_storage_mode storage,
    size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(check_matrix_coo)(
    stipple_handle handle, stipple_int m, stipple_int n, stipple_int nnz, const STIPPLE_T* coo_val,
    const stipple_int* coo_row_ind, const stipple_int* coo_col_ind, stipple_index_base idx_base,
    stipple_matrix_type matrix_type, stipple_fill_mode uplo, stipple_storage_mode storage,
    stipple_data_status* data_status, void* temp_buffer);
STIPPLE_API stipple_status STIPPLE_TYPED(check_matrix_ell_buffer_size)(
    stipple_handle handle, stipple_int m, stipple_int n, stipple_int ell_width,
    const STIPPLE_T* ell_val, const stipple_int* ell_col_ind, stipple_index_base idx_base,
    stipple_matrix_type matrix_type, stipple_fill_mode uplo, stipple_storage_mode storage,
    size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(check_matrix_ell)(
    stipple_handle handle, stipple_int m, stipple_int n, stipple_int ell_width,
    const STIPPLE_T* ell_val, const stipple_int* ell_col_ind, stipple_index_base idx_base,
    stipple_matrix_type matrix_type, stipple_fill_mode uplo, stipple_storage_mode storage,
    stipple_data_status* data_status, void* temp_buffer);
STIPPLE_API stipple_status STIPPLE_TYPED(check_matrix_gebsr_buffer_size)(
    stipple_handle handle, stipple_direction dir, stipple_int mb, stipple_int nb, stipple_int nnzb,
    stipple_int row_block_dim, stipple_int col_block_dim, const STIPPLE_T* bsr_val,
    const stipple_int* bsr_row_ptr, const stipple_int* bsr_col_ind, stipple_index_base idx_base,
    stipple_matrix_type matrix_type, stipple_fill_mode uplo, stipple_storage_mode storage,
    size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(check_matrix_gebsr)(
    stipple_handle handle, stipple_direction dir, stipple_int mb, stipple_int nb, stipple_int nnzb,
    stipple_int row_block_dim, stipple_int col_block_dim, const STIPPLE_T* bsr_val,
    const stipple_int* bsr_row_ptr, const stipple_int* bsr_col_ind, stipple_index_base idx_base,
    stipple_matrix_type matrix_type, stipple_fill_mode uplo, stipple_storage_mode storage,
    stipple_data_status* data_status, void* temp_buffer);
STIPPLE_API stipple_status STIPPLE_TYPED(check_matrix_gebsc_buffer_size)(
    stipple_handle handle, stipple_direction dir, stipple_int mb, stipple_int nb, stipple_int nnzb,
    stipple_int row_block_dim, stipple_int col_block_dim, const STIPPLE_T* bsc_val,
    const stipple_int* bsc_col_ptr, const stipple_int* bsc_row_ind, stipple_index_base idx_base,
    stipple_matrix_type matrix_type, stipple_fill_mode uplo, stipple_storage_mode storage,
    size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(check_matrix_gebsc)(
    stipple_handle handle, stipple_direction dir, stipple_int mb, stipple_int nb, stipple_int nnzb,
    stipple_int row_block_dim, stipple_int col_block_dim, const STIPPLE_T* bsc_val,
    const stipple_int* bsc_col_ptr, const stipple_int* bsc_row_ind, stipple_index_base idx_base,
    stipple_matrix_type matrix_type, stipple_fill_mode uplo, stipple_storage_mode storage,
    stipple_data_status* data_status, void* temp_buffer);

#endif
