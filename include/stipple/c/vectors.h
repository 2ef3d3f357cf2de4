// A sparse vector x beside a dense vector y.
#ifndef STIPPLE_T

/// y = alpha x + beta y.
STIPPLE_API stipple_status stipple_axpby(stipple_handle handle, const void* alpha,
                                         stipple_const_spvec_descr x, const void* beta,
                                         stipple_dnvec_descr y);
STIPPLE_API stipple_status stipple_gather(stipple_handle handle, stipple_const_dnvec_descr y,
                                          stipple_spvec_descr x);
STIPPLE_API stipple_status stipple_scatter(stipple_handle handle, stipple_const_spvec_descr x,
                                           stipple_dnvec_descr y);
STIPPLE_API stipple_status stipple_rot(stipple_handle handle, const void* c, const void* s,
                                       stipple_spvec_descr x, stipple_dnvec_descr y);
/// The dot product. With a null temp_buffer, it only sets buffer_size.
STIPPLE_API stipple_status stipple_spvv(stipple_handle handle, stipple_operation trans,
                                        stipple_const_spvec_descr x, stipple_const_dnvec_descr y,
                                        void* result, stipple_datatype compute_type,
                                        size_t* buffer_size, void* temp_buffer);
STIPPLE_API stipple_status stipple_isctr(stipple_handle handle, stipple_int nnz,
                                         const stipple_int* x_val, const stipple_int* x_ind,
                                         stipple_int* y, stipple_index_base idx_base);

#else

// These are not told y's length. They trust x's indices to be inside it, and those that write y
// trust them to be distinct.

/// y += alpha x.
STIPPLE_API stipple_status STIPPLE_TYPED(axpyi)(stipple_handle handle, stipple_int nnz,
                                                const STIPPLE_T* alpha, const STIPPLE_T* x_val,
                                                const stipple_int* x_ind, STIPPLE_T* y,
                                                stipple_index_base idx_base);
STIPPLE_API stipple_status STIPPLE_TYPED(doti)(stipple_handle handle, stipple_int nnz,
                                               const STIPPLE_T* x_val, const stipple_int* x_ind,
                                               const STIPPLE_T* y, STIPPLE_T* result,
                                               stipple_index_base idx_base);
#if !STIPPLE_IS_REAL
/// Conjugates x.
STIPPLE_API stipple_status STIPPLE_TYPED(dotci)(stipple_handle handle, stipple_int nnz,
                                                const STIPPLE_T* x_val, const stipple_int* x_ind,
                                                const STIPPLE_T* y, STIPPLE_T* result,
                                                stipple_index_base idx_base);
#endif
STIPPLE_API stipple_status STIPPLE_TYPED(gthr)(stipple_handle handle, stipple_int nnz,
                                               const STIPPLE_T* y, STIPPLE_T* x_val,
                                               const stipple_int* x_ind,
                                               stipple_index_base idx_base);
/// Also zeroes the elements that it took.
STIPPLE_API stipple_status STIPPLE_TYPED(gthrz)(stipple_handle handle, stipple_int nnz,
                                                STIPPLE_T* y, STIPPLE_T* x_val,
                                                const stipple_int* x_ind,
                                                stipple_index_base idx_base);
STIPPLE_API stipple_status STIPPLE_TYPED(sctr)(stipple_handle handle, stipple_int nnz,
                                               const STIPPLE_T* x_val, const stipple_int* x_ind,
                                               STIPPLE_T* y, stipple_index_base idx_base);
#if STIPPLE_IS_REAL
STIPPLE_API stipple_status STIPPLE_TYPED(roti)(stipple_handle handle, stipple_int nnz,
                                               STIPPLE_T* x_val, const stipple_int* x_ind,
                                               STIPPLE_T* y, const STIPPLE_T* c, const STIPPLE_T* s,
                                               stipple_index_base idx_base);
#endif

/// y = alpha op(A) x + beta y for a dense A, stored by column.
STIPPLE_API stipple_status STIPPLE_TYPED(gemvi_buffer_size)(stipple_handle handle,
                                                            stipple_operation trans, stipple_int m,
                                                            stipple_int n, stipple_int nnz,
                                                            size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(gemvi)(stipple_handle handle, stipple_operation trans,
                                                stipple_int m, stipple_int n,
                                                const STIPPLE_T* alpha, const STIPPLE_T* A,
                                                stipple_int lda, stipple_int nnz,
                                                const STIPPLE_T* x_val, const stipple_int* x_ind,
                                                const STIPPLE_T* beta, STIPPLE_T* y,
                                                stipple_index_base idx_base, void* temp_buffer);

#endif
