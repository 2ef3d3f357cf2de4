// Handles, errors, memory, and the objects that typed routines take. Destroying null does nothing.
#ifndef STIPPLE_T

/// Works on the current GPU. Without a usable one, the status is arch_mismatch.
STIPPLE_API stipple_status stipple_create_handle(stipple_handle* handle);
/// Works on the CPU, with OpenMP's default number of threads.
STIPPLE_API stipple_status stipple_create_host_handle(stipple_handle* handle);
/// The current GPU if there is a usable one, else the CPU.
STIPPLE_API stipple_status stipple_create_best_handle(stipple_handle* handle);
STIPPLE_API stipple_status stipple_destroy_handle(stipple_handle handle);

/// The GPU's number, or -1 for the CPU.
STIPPLE_API stipple_status stipple_get_device(stipple_handle handle, int* device);
/// Work on different streams is not ordered. A host handle takes only null.
STIPPLE_API stipple_status stipple_set_stream(stipple_handle handle, stipple_stream stream);
STIPPLE_API stipple_status stipple_get_stream(stipple_handle handle, stipple_stream* stream);
/// Waits for the handle's stream, and returns any fault that its work met.
STIPPLE_API stipple_status stipple_synchronize(stipple_handle handle);

/// Where alpha, beta, counts and positions are.
STIPPLE_API stipple_status stipple_set_pointer_mode(stipple_handle handle,
                                                    stipple_pointer_mode pointer_mode);
STIPPLE_API stipple_status stipple_get_pointer_mode(stipple_handle handle,
                                                    stipple_pointer_mode* pointer_mode);

/// Stipple's, as 100000 * major + 100 * minor + patch.
STIPPLE_API stipple_status stipple_get_version(stipple_handle handle, int* version);
/// The same as text, of up to 16 bytes.
STIPPLE_API stipple_status stipple_get_git_rev(stipple_handle handle, char* rev);

STIPPLE_API const char* stipple_get_status_name(stipple_status status);
STIPPLE_API const char* stipple_get_status_description(stipple_status status);
/// The routine, the argument and the cause of this thread's latest failure. Never null.
STIPPLE_API const char* stipple_get_last_error(void);
/// While this is on, each such message is also logged.
STIPPLE_API void stipple_enable_debug(void);
STIPPLE_API void stipple_disable_debug(void);
STIPPLE_API int stipple_state_debug(void);

/// Memory where the handle works, for programs that serve both back ends. It lasts until it is
/// freed or the handle is destroyed.
STIPPLE_API stipple_status stipple_malloc(stipple_handle handle, void** pointer, size_t bytes);
STIPPLE_API stipple_status stipple_free(stipple_handle handle, void* pointer);
/// From the host to the handle's memory, and back. Both wait.
STIPPLE_API stipple_status stipple_upload(stipple_handle handle, void* to, const void* from,
                                          size_t bytes);
STIPPLE_API stipple_status stipple_download(stipple_handle handle, void* to, const void* from,
                                            size_t bytes);

/// It begins as general and sorted, with base zero, the lower triangle and a stored diagonal.
STIPPLE_API stipple_status stipple_create_mat_descr(stipple_mat_descr* descr);
STIPPLE_API stipple_status stipple_copy_mat_descr(stipple_mat_descr dest, stipple_mat_descr src);
STIPPLE_API stipple_status stipple_destroy_mat_descr(stipple_mat_descr descr);
STIPPLE_API stipple_status stipple_set_mat_index_base(stipple_mat_descr descr,
                                                      stipple_index_base base);
STIPPLE_API stipple_status stipple_set_mat_type(stipple_mat_descr descr, stipple_matrix_type type);
STIPPLE_API stipple_status stipple_set_mat_fill_mode(stipple_mat_descr descr,
                                                     stipple_fill_mode fill_mode);
STIPPLE_API stipple_status stipple_set_mat_diag_type(stipple_mat_descr descr,
                                                     stipple_diag_type diag_type);
STIPPLE_API stipple_status stipple_set_mat_storage_mode(stipple_mat_descr descr,
                                                        stipple_storage_mode storage_mode);
/// A null descriptor has the defaults.
STIPPLE_API stipple_index_base stipple_get_mat_index_base(stipple_mat_descr descr);
STIPPLE_API stipple_matrix_type stipple_get_mat_type(stipple_mat_descr descr);
STIPPLE_API stipple_fill_mode stipple_get_mat_fill_mode(stipple_mat_descr descr);
STIPPLE_API stipple_diag_type stipple_get_mat_diag_type(stipple_mat_descr descr);
STIPPLE_API stipple_storage_mode stipple_get_mat_storage_mode(stipple_mat_descr descr);

/// It keeps analyses, pivots and the settings of factorisations. A copy has the analyses and
/// settings, and no pivots.
STIPPLE_API stipple_status stipple_create_mat_info(stipple_mat_info* info);
STIPPLE_API stipple_status stipple_copy_mat_info(stipple_mat_info dest, stipple_mat_info src);
STIPPLE_API stipple_status stipple_destroy_mat_info(stipple_mat_info info);

/// It owns a matrix, which csr2hyb gives it.
STIPPLE_API stipple_status stipple_create_hyb_mat(stipple_hyb_mat* hyb);
STIPPLE_API stipple_status stipple_copy_hyb_mat(stipple_hyb_mat dest, stipple_hyb_mat src);
STIPPLE_API stipple_status stipple_destroy_hyb_mat(stipple_hyb_mat hyb);

/// No routine takes one.
STIPPLE_API stipple_status stipple_create_color_info(stipple_color_info* info);
STIPPLE_API stipple_status stipple_copy_color_info(stipple_color_info dest, stipple_color_info src);
STIPPLE_API stipple_status stipple_destroy_color_info(stipple_color_info info);

#endif
