// Descriptors of sparse matrices. They refer to the caller's arrays, which may be null while there
// are no entries. A descriptor also keeps what preprocessing finds, until it is given other
// indices.
#ifndef STIPPLE_T

STIPPLE_API stipple_status stipple_create_coo_descr(stipple_spmat_descr* descr, int64_t rows,
                                                    int64_t cols, int64_t nnz, void* coo_row_ind,
                                                    void* coo_col_ind, void* coo_val,
                                                    stipple_indextype idx_type,
                                                    stipple_index_base idx_base,
                                                    stipple_datatype data_type);
STIPPLE_API stipple_status stipple_create_const_coo_descr(
    stipple_const_spmat_descr* descr, int64_t rows, int64_t cols, int64_t nnz,
    const void* coo_row_ind, const void* coo_col_ind, const void* coo_val,
    stipple_indextype idx_type, stipple_index_base idx_base, stipple_datatype data_type);
STIPPLE_API stipple_status stipple_create_coo_aos_descr(stipple_spmat_descr* descr, int64_t rows,
                                                        int64_t cols, int64_t nnz, void* coo_ind,
                                                        void* coo_val, stipple_indextype idx_type,
                                                        stipple_index_base idx_base,
                                                        stipple_datatype data_type);
STIPPLE_API stipple_status stipple_create_csr_descr(
    stipple_spmat_descr* descr, int64_t rows, int64_t cols, int64_t nnz, void* csr_row_ptr,
    void* csr_col_ind, void* csr_val, stipple_indextype row_ptr_type,
    stipple_indextype col_ind_type, stipple_index_base idx_base, stipple_datatype data_type);
STIPPLE_API stipple_status stipple_create_const_csr_descr(
    stipple_const_spmat_descr* descr, int64_t rows, int64_t cols, int64_t nnz,
    const void* csr_row_ptr, const void* csr_col_ind, const void* csr_val,
    stipple_indextype row_ptr_type, stipple_indextype col_ind_type, stipple_index_base idx_base,
    stipple_datatype data_type);
STIPPLE_API stipple_status stipple_create_csc_descr(
    stipple_spmat_descr* descr, int64_t rows, int64_t cols, int64_t nnz, void* csc_col_ptr,
    void* csc_row_ind, void* csc_val, stipple_indextype col_ptr_type,
    stipple_indextype row_ind_type, stipple_index_base idx_base, stipple_datatype data_type);
STIPPLE_API stipple_status stipple_create_const_csc_descr(
    stipple_const_spmat_descr* descr, int64_t rows, int64_t cols, int64_t nnz,
    const void* csc_col_ptr, const void* csc_row_ind, const void* csc_val,
    stipple_indextype col_ptr_type, stipple_indextype row_ind_type, stipple_index_base idx_base,
    stipple_datatype data_type);
STIPPLE_API stipple_status stipple_create_bsr_descr(
    stipple_spmat_descr* descr, int64_t mb, int64_t nb, int64_t nnzb, stipple_direction block_dir,
    int64_t block_dim, void* bsr_row_ptr, void* bsr_col_ind, void* bsr_val,
    stipple_indextype row_ptr_type, stipple_indextype col_ind_type, stipple_index_base idx_base,
    stipple_datatype data_type);
STIPPLE_API stipple_status stipple_create_ell_descr(stipple_spmat_descr* descr, int64_t rows,
                                                    int64_t cols, void* ell_col_ind, void* ell_val,
                                                    int64_t ell_width, stipple_indextype idx_type,
                                                    stipple_index_base idx_base,
                                                    stipple_datatype data_type);
/// Each block row has ell_cols / ell_block_dim slots, stored slot by slot.
STIPPLE_API stipple_status stipple_create_bell_descr(
    stipple_spmat_descr* descr, int64_t rows, int64_t cols, stipple_direction ell_block_dir,
    int64_t ell_block_dim, int64_t ell_cols, void* ell_col_ind, void* ell_val,
    stipple_indextype idx_type, stipple_index_base idx_base, stipple_datatype data_type);
STIPPLE_API stipple_status stipple_create_const_bell_descr(
    stipple_const_spmat_descr* descr, int64_t rows, int64_t cols, stipple_direction ell_block_dir,
    int64_t ell_block_dim, int64_t ell_cols, const void* ell_col_ind, const void* ell_val,
    stipple_indextype idx_type, stipple_index_base idx_base, stipple_datatype data_type);
STIPPLE_API stipple_status stipple_destroy_spmat_descr(stipple_const_spmat_descr descr);

// Each of these takes only a matrix in its own format.
STIPPLE_API stipple_status stipple_coo_get(stipple_spmat_descr descr, int64_t* rows, int64_t* cols,
                                           int64_t* nnz, void** coo_row_ind, void** coo_col_ind,
                                           void** coo_val, stipple_indextype* idx_type,
                                           stipple_index_base* idx_base,
                                           stipple_datatype* data_type);
STIPPLE_API stipple_status stipple_const_coo_get(stipple_const_spmat_descr descr, int64_t* rows,
                                                 int64_t* cols, int64_t* nnz,
                                                 const void** coo_row_ind, const void** coo_col_ind,
                                                 const void** coo_val, stipple_indextype* idx_type,
                                                 stipple_index_base* idx_base,
                                                 stipple_datatype* data_type);
STIPPLE_API stipple_status stipple_coo_aos_get(stipple_spmat_descr descr, int64_t* rows,
                                               int64_t* cols, int64_t* nnz, void** coo_ind,
                                               void** coo_val, stipple_indextype* idx_type,
                                               stipple_index_base* idx_base,
                                               stipple_datatype* data_type);
STIPPLE_API stipple_status stipple_const_coo_aos_get(stipple_const_spmat_descr descr, int64_t* rows,
                                                     int64_t* cols, int64_t* nnz,
                                                     const void** coo_ind, const void** coo_val,
                                                     stipple_indextype* idx_type,
                                                     stipple_index_base* idx_base,
                                                     stipple_datatype* data_type);
STIPPLE_API stipple_status stipple_csr_get(stipple_spmat_descr descr, int64_t* rows, int64_t* cols,
                                           int64_t* nnz, void** csr_row_ptr, void** csr_col_ind,
                                           void** csr_val, stipple_indextype* row_ptr_type,
                                           stipple_indextype* col_ind_type,
                                           stipple_index_base* idx_base,
                                           stipple_datatype* data_type);
STIPPLE_API stipple_status
stipple_const_csr_get(stipple_const_spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz,
                      const void** csr_row_ptr, const void** csr_col_ind, const void** csr_val,
                      stipple_indextype* row_ptr_type, stipple_indextype* col_ind_type,
                      stipple_index_base* idx_base, stipple_datatype* data_type);
STIPPLE_API stipple_status stipple_csc_get(stipple_spmat_descr descr, int64_t* rows, int64_t* cols,
                                           int64_t* nnz, void** csc_col_ptr, void** csc_row_ind,
                                           void** csc_val, stipple_indextype* col_ptr_type,
                                           stipple_indextype* row_ind_type,
                                           stipple_index_base* idx_base,
                                           stipple_datatype* data_type);
STIPPLE_API stipple_status
stipple_const_csc_get(stipple_const_spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz,
                      const void** csc_col_ptr, const void** csc_row_ind, const void** csc_val,
                      stipple_indextype* col_ptr_type, stipple_indextype* row_ind_type,
                      stipple_index_base* idx_base, stipple_datatype* data_type);
STIPPLE_API stipple_status stipple_bsr_get(stipple_spmat_descr descr, int64_t* brows,
                                           int64_t* bcols, int64_t* bnnz, stipple_direction* bdir,
                                           int64_t* bdim, void** bsr_row_ptr, void** bsr_col_ind,
                                           void** bsr_val, stipple_indextype* row_ptr_type,
                                           stipple_indextype* col_ind_type,
                                           stipple_index_base* idx_base,
                                           stipple_datatype* data_type);
STIPPLE_API stipple_status stipple_const_bsr_get(
    stipple_const_spmat_descr descr, int64_t* brows, int64_t* bcols, int64_t* bnnz,
    stipple_direction* bdir, int64_t* bdim, const void** bsr_row_ptr, const void** bsr_col_ind,
    const void** bsr_val, stipple_indextype* row_ptr_type, stipple_indextype* col_ind_type,
    stipple_index_base* idx_base, stipple_datatype* data_type);
STIPPLE_API stipple_status stipple_ell_get(stipple_spmat_descr descr, int64_t* rows, int64_t* cols,
                                           void** ell_col_ind, void** ell_val, int64_t* ell_width,
                                           stipple_indextype* idx_type,
                                           stipple_index_base* idx_base,
                                           stipple_datatype* data_type);
STIPPLE_API stipple_status stipple_const_ell_get(stipple_const_spmat_descr descr, int64_t* rows,
                                                 int64_t* cols, const void** ell_col_ind,
                                                 const void** ell_val, int64_t* ell_width,
                                                 stipple_indextype* idx_type,
                                                 stipple_index_base* idx_base,
                                                 stipple_datatype* data_type);
STIPPLE_API stipple_status stipple_bell_get(
    stipple_spmat_descr descr, int64_t* rows, int64_t* cols, stipple_direction* ell_block_dir,
    int64_t* ell_block_dim, int64_t* ell_cols, void** ell_col_ind, void** ell_val,
    stipple_indextype* idx_type, stipple_index_base* idx_base, stipple_datatype* data_type);
STIPPLE_API stipple_status stipple_const_bell_get(
    stipple_const_spmat_descr descr, int64_t* rows, int64_t* cols, stipple_direction* ell_block_dir,
    int64_t* ell_block_dim, int64_t* ell_cols, const void** ell_col_ind, const void** ell_val,
    stipple_indextype* idx_type, stipple_index_base* idx_base, stipple_datatype* data_type);
STIPPLE_API stipple_status stipple_coo_set_pointers(stipple_spmat_descr descr, void* coo_row_ind,
                                                    void* coo_col_ind, void* coo_val);
STIPPLE_API stipple_status stipple_coo_aos_set_pointers(stipple_spmat_descr descr, void* coo_ind,
                                                        void* coo_val);
STIPPLE_API stipple_status stipple_csr_set_pointers(stipple_spmat_descr descr, void* csr_row_ptr,
                                                    void* csr_col_ind, void* csr_val);
STIPPLE_API stipple_status stipple_csc_set_pointers(stipple_spmat_descr descr, void* csc_col_ptr,
                                                    void* csc_row_ind, void* csc_val);
STIPPLE_API stipple_status stipple_bsr_set_pointers(stipple_spmat_descr descr, void* bsr_row_ptr,
                                                    void* bsr_col_ind, void* bsr_val);
STIPPLE_API stipple_status stipple_ell_set_pointers(stipple_spmat_descr descr, void* ell_col_ind,
                                                    void* ell_val);

/// BSR counts in blocks, and formats with padding count its slots too.
STIPPLE_API stipple_status stipple_spmat_get_size(stipple_const_spmat_descr descr, int64_t* rows,
                                                  int64_t* cols, int64_t* nnz);
STIPPLE_API stipple_status stipple_spmat_get_nnz(stipple_const_spmat_descr descr, int64_t* nnz);
STIPPLE_API stipple_status stipple_spmat_set_nnz(stipple_spmat_descr descr, int64_t nnz);
STIPPLE_API stipple_status stipple_spmat_get_format(stipple_const_spmat_descr descr,
                                                    stipple_format* format);
STIPPLE_API stipple_status stipple_spmat_get_index_base(stipple_const_spmat_descr descr,
                                                        stipple_index_base* idx_base);
STIPPLE_API stipple_status stipple_spmat_get_values(stipple_spmat_descr descr, void** values);
STIPPLE_API stipple_status stipple_const_spmat_get_values(stipple_const_spmat_descr descr,
                                                          const void** values);
STIPPLE_API stipple_status stipple_spmat_set_values(stipple_spmat_descr descr, void* values);
STIPPLE_API stipple_status stipple_spmat_get_attribute(stipple_const_spmat_descr descr,
                                                       stipple_spmat_attribute attribute,
                                                       void* data, size_t data_size);
STIPPLE_API stipple_status stipple_spmat_set_attribute(stipple_spmat_descr descr,
                                                       stipple_spmat_attribute attribute,
                                                       const void* data, size_t data_size);

// Batches, for spmm.
STIPPLE_API stipple_status stipple_spmat_get_strided_batch(stipple_const_spmat_descr descr,
                                                           stipple_int* batch_count);
STIPPLE_API stipple_status stipple_spmat_set_strided_batch(stipple_spmat_descr descr,
                                                           stipple_int batch_count);
STIPPLE_API stipple_status stipple_coo_set_strided_batch(stipple_spmat_descr descr,
                                                         stipple_int batch_count,
                                                         int64_t batch_stride);
STIPPLE_API stipple_status stipple_csr_set_strided_batch(stipple_spmat_descr descr,
                                                         stipple_int batch_count,
                                                         int64_t offsets_batch_stride,
                                                         int64_t columns_values_batch_stride);
STIPPLE_API stipple_status stipple_csc_set_strided_batch(stipple_spmat_descr descr,
                                                         stipple_int batch_count,
                                                         int64_t offsets_batch_stride,
                                                         int64_t rows_values_batch_stride);

#endif
