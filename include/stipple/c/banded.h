// Tridiagonal and pentadiagonal systems. The solution replaces the right-hand side, and the
// diagonals stay. Nothing waits, so on a GPU a bad pivot is the status of the next call that does.
#ifdef STIPPLE_T

// One matrix of m rows, and n right-hand sides stored by column.
STIPPLE_API stipple_status STIPPLE_TYPED(gtsv_buffer_size)(stipple_handle handle, stipple_int m,
                                                           stipple_int n, const STIPPLE_T* dl,
                                                           const STIPPLE_T* d, const STIPPLE_T* du,
                                                           const STIPPLE_T* B, stipple_int ldb,
                                                           size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(gtsv)(stipple_handle handle, stipple_int m, stipple_int n,
                                               const STIPPLE_T* dl, const STIPPLE_T* d,
                                               const STIPPLE_T* du, STIPPLE_T* B, stipple_int ldb,
                                               void* temp_buffer);
STIPPLE_API stipple_status STIPPLE_TYPED(gtsv_no_pivot_buffer_size)(
    stipple_handle handle, stipple_int m, stipple_int n, const STIPPLE_T* dl, const STIPPLE_T* d,
    const STIPPLE_T* du, const STIPPLE_T* B, stipple_int ldb, size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(gtsv_no_pivot)(stipple_handle handle, stipple_int m,
                                                        stipple_int n, const STIPPLE_T* dl,
                                                        const STIPPLE_T* d, const STIPPLE_T* du,
                                                        STIPPLE_T* B, stipple_int ldb,
                                                        void* temp_buffer);

// Row i of system s is element s * batch_stride + i.
STIPPLE_API stipple_status STIPPLE_TYPED(gtsv_no_pivot_strided_batch_buffer_size)(
    stipple_handle handle, stipple_int m, const STIPPLE_T* dl, const STIPPLE_T* d,
    const STIPPLE_T* du, const STIPPLE_T* x, stipple_int batch_count, stipple_int batch_stride,
    size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(gtsv_no_pivot_strided_batch)(
    stipple_handle handle, stipple_int m, const STIPPLE_T* dl, const STIPPLE_T* d,
    const STIPPLE_T* du, STIPPLE_T* x, stipple_int batch_count, stipple_int batch_stride,
    void* temp_buffer);

// Row i of system s is element i * batch_stride + s. All algorithms but Thomas's exchange rows.
STIPPLE_API stipple_status STIPPLE_TYPED(gtsv_interleaved_batch_buffer_size)(
    stipple_handle handle, stipple_gtsv_interleaved_alg alg, stipple_int m, const STIPPLE_T* dl,
    const STIPPLE_T* d, const STIPPLE_T* du, const STIPPLE_T* x, stipple_int batch_count,
    stipple_int batch_stride, size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(gtsv_interleaved_batch)(
    stipple_handle handle, stipple_gtsv_interleaved_alg alg, stipple_int m, STIPPLE_T* dl,
    STIPPLE_T* d, STIPPLE_T* du, STIPPLE_T* x, stipple_int batch_count, stipple_int batch_stride,
    void* temp_buffer);
STIPPLE_API stipple_status STIPPLE_TYPED(gpsv_interleaved_batch_buffer_size)(
    stipple_handle handle, stipple_gpsv_interleaved_alg alg, stipple_int m, const STIPPLE_T* ds,
    const STIPPLE_T* dl, const STIPPLE_T* d, const STIPPLE_T* du, const STIPPLE_T* dw,
    const STIPPLE_T* x, stipple_int batch_count, stipple_int batch_stride, size_t* buffer_size);
STIPPLE_API stipple_status STIPPLE_TYPED(gpsv_interleaved_batch)(
    stipple_handle handle, stipple_gpsv_interleaved_alg alg, stipple_int m, STIPPLE_T* ds,
    STIPPLE_T* dl, STIPPLE_T* d, STIPPLE_T* du, STIPPLE_T* dw, STIPPLE_T* x,
    stipple_int batch_count, stipple_int batch_stride, void* temp_buffer);

#endif
