// Descriptors of vectors and dense matrices. They refer to the caller's arrays.
#ifndef STIPPLE_T

STIPPLE_API stipple_status stipple_create_spvec_descr(stipple_spvec_descr* descr, int64_t size,
                                                      int64_t nnz, void* indices, void* values,
                                                      stipple_indextype idx_type,
                                                      stipple_index_base idx_base,
                                                      stipple_datatype data_type);
STIPPLE_API stipple_status stipple_create_const_spvec_descr(stipple_const_spvec_descr* descr,
                                                            int64_t size, int64_t nnz,
                                                            const void* indices, const void* values,
                                                            stipple_indextype idx_type,
                                                            stipple_index_base idx_base,
                                                            stipple_datatype data_type);
STIPPLE_API stipple_status stipple_destroy_spvec_descr(stipple_const_spvec_descr descr);
STIPPLE_API stipple_status stipple_spvec_get(stipple_spvec_descr descr, int64_t* size, int64_t* nnz,
                                             void** indices, void** values,
                                             stipple_indextype* idx_type,
                                             stipple_index_base* idx_base,
                                             stipple_datatype* data_type);
STIPPLE_API stipple_status stipple_const_spvec_get(stipple_const_spvec_descr descr, int64_t* size,
                                                   int64_t* nnz, const void** indices,
                                                   const void** values, stipple_indextype* idx_type,
                                                   stipple_index_base* idx_base,
                                                   stipple_datatype* data_type);
STIPPLE_API stipple_status stipple_spvec_get_index_base(stipple_const_spvec_descr descr,
                                                        stipple_index_base* idx_base);
STIPPLE_API stipple_status stipple_spvec_get_values(stipple_spvec_descr descr, void** values);
STIPPLE_API stipple_status stipple_const_spvec_get_values(stipple_const_spvec_descr descr,
                                                          const void** values);
STIPPLE_API stipple_status stipple_spvec_set_values(stipple_spvec_descr descr, void* values);

STIPPLE_API stipple_status stipple_create_dnvec_descr(stipple_dnvec_descr* descr, int64_t size,
                                                      void* values, stipple_datatype data_type);
STIPPLE_API stipple_status stipple_create_const_dnvec_descr(stipple_const_dnvec_descr* descr,
                                                            int64_t size, const void* values,
                                                            stipple_datatype data_type);
STIPPLE_API stipple_status stipple_destroy_dnvec_descr(stipple_const_dnvec_descr descr);
STIPPLE_API stipple_status stipple_dnvec_get(stipple_dnvec_descr descr, int64_t* size,
                                             void** values, stipple_datatype* data_type);
STIPPLE_API stipple_status stipple_const_dnvec_get(stipple_const_dnvec_descr descr, int64_t* size,
                                                   const void** values,
                                                   stipple_datatype* data_type);
STIPPLE_API stipple_status stipple_dnvec_get_values(stipple_dnvec_descr descr, void** values);
STIPPLE_API stipple_status stipple_const_dnvec_get_values(stipple_const_dnvec_descr descr,
                                                          const void** values);
STIPPLE_API stipple_status stipple_dnvec_set_values(stipple_dnvec_descr descr, void* values);

STIPPLE_API stipple_status stipple_create_dnmat_descr(stipple_dnmat_descr* descr, int64_t rows,
                                                      int64_t cols, int64_t ld, void* values,
                                                      stipple_datatype data_type,
                                                      stipple_order order);
STIPPLE_API stipple_status stipple_create_const_dnmat_descr(stipple_const_dnmat_descr* descr,
                                                            int64_t rows, int64_t cols, int64_t ld,
                                                            const void* values,
                                                            stipple_datatype data_type,
                                                            stipple_order order);
STIPPLE_API stipple_status stipple_destroy_dnmat_descr(stipple_const_dnmat_descr descr);
STIPPLE_API stipple_status stipple_dnmat_get(stipple_dnmat_descr descr, int64_t* rows,
                                             int64_t* cols, int64_t* ld, void** values,
                                             stipple_datatype* data_type, stipple_order* order);
STIPPLE_API stipple_status stipple_const_dnmat_get(stipple_const_dnmat_descr descr, int64_t* rows,
                                                   int64_t* cols, int64_t* ld, const void** values,
                                                   stipple_datatype* data_type,
                                                   stipple_order* order);
STIPPLE_API stipple_status stipple_dnmat_get_values(stipple_dnmat_descr descr, void** values);
STIPPLE_API stipple_status stipple_const_dnmat_get_values(stipple_const_dnmat_descr descr,
                                                          const void** values);
STIPPLE_API stipple_status stipple_dnmat_set_values(stipple_dnmat_descr descr, void* values);
STIPPLE_API stipple_status stipple_dnmat_get_strided_batch(stipple_const_dnmat_descr descr,
                                                           stipple_int* batch_count,
                                                           int64_t* batch_stride);
STIPPLE_API stipple_status stipple_dnmat_set_strided_batch(stipple_dnmat_descr descr,
                                                           stipple_int batch_count,
                                                           int64_t batch_stride);

#endif
