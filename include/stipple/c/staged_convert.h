// Conversions between descriptors. Analysis gives the target its sizes; the caller then gives it
// arrays, and computing fills them.
#ifndef STIPPLE_T

STIPPLE_API stipple_status stipple_create_sparse_to_sparse_descr(
    stipple_sparse_to_sparse_descr* descr, stipple_const_spmat_descr source,
    stipple_spmat_descr target, stipple_sparse_to_sparse_alg alg);
STIPPLE_API stipple_status
stipple_destroy_sparse_to_sparse_descr(stipple_sparse_to_sparse_descr descr);
/// Changes nothing, since every pair of formats is allowed.
STIPPLE_API stipple_status
stipple_sparse_to_sparse_permissive(stipple_sparse_to_sparse_descr descr);
STIPPLE_API stipple_status stipple_sparse_to_sparse_buffer_size(
    stipple_handle handle, stipple_sparse_to_sparse_descr descr, stipple_const_spmat_descr source,
    stipple_spmat_descr target, stipple_sparse_to_sparse_stage stage, size_t* buffer_size);
STIPPLE_API stipple_status stipple_sparse_to_sparse(stipple_handle handle,
                                                    stipple_sparse_to_sparse_descr descr,
                                                    stipple_const_spmat_descr source,
                                                    stipple_spmat_descr target,
                                                    stipple_sparse_to_sparse_stage stage,
                                                    size_t buffer_size, void* buffer);

// The triangle that the target's fill mode names, without the diagonal if the target's is unit.
STIPPLE_API stipple_status stipple_create_extract_descr(stipple_extract_descr* descr,
                                                        stipple_const_spmat_descr source,
                                                        stipple_spmat_descr target,
                                                        stipple_extract_alg alg);
STIPPLE_API stipple_status stipple_destroy_extract_descr(stipple_extract_descr descr);
STIPPLE_API stipple_status stipple_extract_buffer_size(
    stipple_handle handle, stipple_extract_descr descr, stipple_const_spmat_descr source,
    stipple_spmat_descr target, stipple_extract_stage stage, size_t* buffer_size);
STIPPLE_API stipple_status stipple_extract(stipple_handle handle, stipple_extract_descr descr,
                                           stipple_const_spmat_descr source,
                                           stipple_spmat_descr target, stipple_extract_stage stage,
                                           size_t buffer_size, void* buffer);
STIPPLE_API stipple_status stipple_extract_nnz(stipple_handle handle, stipple_extract_descr descr,
                                               int64_t* nnz);

/// With a null temp_buffer, it only sets buffer_size.
STIPPLE_API stipple_status stipple_sparse_to_dense(stipple_handle handle,
                                                   stipple_const_spmat_descr mat_A,
                                                   stipple_dnmat_descr mat_B,
                                                   stipple_sparse_to_dense_alg alg,
                                                   size_t* buffer_size, void* temp_buffer);
/// Likewise; with a null buffer_size it analyses, and with both it computes.
STIPPLE_API stipple_status stipple_dense_to_sparse(stipple_handle handle,
                                                   stipple_const_dnmat_descr mat_A,
                                                   stipple_spmat_descr mat_B,
                                                   stipple_dense_to_sparse_alg alg,
                                                   size_t* buffer_size, void* temp_buffer);

#endif
