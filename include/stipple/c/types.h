// The types of the C interface.
#ifndef STIPPLE_C_TYPES_H
#define STIPPLE_C_TYPES_H

// NOLINTBEGIN(modernize-use-using, performance-enum-size): this is C
#include <stddef.h>
#include <stdint.h>

#define STIPPLE_API __attribute__((visibility("default")))

// In C++ an enumeration can hold any int only if it says so.
#ifdef __cplusplus
#define STIPPLE_ANY_INT : int
#else
#define STIPPLE_ANY_INT
#endif

typedef int32_t stipple_int;

typedef struct {
  float x, y;
} stipple_float_complex;

typedef struct {
  double x, y;
} stipple_double_complex;

/// The same type as cudaStream_t.
typedef struct CUstream_st* stipple_stream;

typedef struct stipple_handle_s* stipple_handle;
typedef struct stipple_mat_descr_s* stipple_mat_descr;
typedef struct stipple_mat_info_s* stipple_mat_info;
typedef struct stipple_color_info_s* stipple_color_info;
typedef struct stipple_hyb_mat_s* stipple_hyb_mat;
typedef struct stipple_spvec_descr_s* stipple_spvec_descr;
typedef struct stipple_spmat_descr_s* stipple_spmat_descr;
typedef struct stipple_dnvec_descr_s* stipple_dnvec_descr;
typedef struct stipple_dnmat_descr_s* stipple_dnmat_descr;
typedef const struct stipple_spvec_descr_s* stipple_const_spvec_descr;
typedef const struct stipple_spmat_descr_s* stipple_const_spmat_descr;
typedef const struct stipple_dnvec_descr_s* stipple_const_dnvec_descr;
typedef const struct stipple_dnmat_descr_s* stipple_const_dnmat_descr;
typedef struct stipple_sparse_to_sparse_descr_s* stipple_sparse_to_sparse_descr;
typedef struct stipple_extract_descr_s* stipple_extract_descr;
typedef struct stipple_assembler_s* stipple_assembler;
typedef struct stipple_solver_s* stipple_solver;

// Outcomes.

typedef enum STIPPLE_ANY_INT {
  stipple_status_success = 0,
  stipple_status_invalid_handle = 1,
  stipple_status_not_implemented = 2,
  stipple_status_invalid_pointer = 3,
  stipple_status_invalid_size = 4,
  stipple_status_memory_error = 5,
  stipple_status_internal_error = 6,
  stipple_status_invalid_value = 7,
  stipple_status_arch_mismatch = 8,
  stipple_status_zero_pivot = 9,
  stipple_status_not_initialized = 10,
  stipple_status_type_mismatch = 11,
  stipple_status_requires_sorted_storage = 12,
  stipple_status_thrown_exception = 13,
  stipple_status_continue = 14
} stipple_status;

typedef enum STIPPLE_ANY_INT {
  stipple_data_status_success = 0,
  stipple_data_status_inf = 1,
  stipple_data_status_nan = 2,
  stipple_data_status_invalid_offset_ptr = 3,
  stipple_data_status_invalid_index = 4,
  stipple_data_status_duplicate_entry = 5,
  stipple_data_status_invalid_sorting = 6,
  stipple_data_status_invalid_fill = 7
} stipple_data_status;

// Handles.

typedef enum STIPPLE_ANY_INT {
  stipple_pointer_mode_host = 0,
  stipple_pointer_mode_device = 1
} stipple_pointer_mode;

typedef enum STIPPLE_ANY_INT {
  stipple_layer_mode_none = 0,
  stipple_layer_mode_log_trace = 1,
  stipple_layer_mode_log_bench = 2,
  stipple_layer_mode_log_debug = 4
} stipple_layer_mode;

// Matrices.

typedef enum STIPPLE_ANY_INT {
  stipple_operation_none = 111,
  stipple_operation_transpose = 112,
  stipple_operation_conjugate_transpose = 113
} stipple_operation;

typedef enum STIPPLE_ANY_INT {
  stipple_index_base_zero = 0,
  stipple_index_base_one = 1
} stipple_index_base;

typedef enum STIPPLE_ANY_INT {
  stipple_matrix_type_general = 0,
  stipple_matrix_type_symmetric = 1,
  stipple_matrix_type_hermitian = 2,
  stipple_matrix_type_triangular = 3
} stipple_matrix_type;

typedef enum STIPPLE_ANY_INT {
  stipple_diag_type_non_unit = 0,
  stipple_diag_type_unit = 1
} stipple_diag_type;

typedef enum STIPPLE_ANY_INT {
  stipple_fill_mode_lower = 0,
  stipple_fill_mode_upper = 1
} stipple_fill_mode;

typedef enum STIPPLE_ANY_INT {
  stipple_storage_mode_sorted = 0,
  stipple_storage_mode_unsorted = 1
} stipple_storage_mode;

typedef enum STIPPLE_ANY_INT {
  stipple_direction_row = 0,
  stipple_direction_column = 1
} stipple_direction;

typedef enum STIPPLE_ANY_INT { stipple_order_row = 0, stipple_order_column = 1 } stipple_order;

typedef enum STIPPLE_ANY_INT {
  stipple_format_coo = 0,
  stipple_format_coo_aos = 1,
  stipple_format_csr = 2,
  stipple_format_csc = 3,
  stipple_format_ell = 4,
  stipple_format_bell = 5,
  stipple_format_bsr = 6
} stipple_format;

typedef enum STIPPLE_ANY_INT {
  stipple_indextype_u16 = 1,
  stipple_indextype_i32 = 2,
  stipple_indextype_i64 = 3
} stipple_indextype;

typedef enum STIPPLE_ANY_INT {
  stipple_datatype_f16_r = 150,
  stipple_datatype_f32_r = 151,
  stipple_datatype_f64_r = 152,
  stipple_datatype_f32_c = 154,
  stipple_datatype_f64_c = 155,
  stipple_datatype_i8_r = 160,
  stipple_datatype_u8_r = 161,
  stipple_datatype_i32_r = 162,
  stipple_datatype_u32_r = 163,
  stipple_datatype_bf16_r = 168
} stipple_datatype;

typedef enum STIPPLE_ANY_INT {
  stipple_spmat_fill_mode = 0,
  stipple_spmat_diag_type = 1,
  stipple_spmat_matrix_type = 2,
  stipple_spmat_storage_mode = 3
} stipple_spmat_attribute;

// Choices.

typedef enum STIPPLE_ANY_INT {
  stipple_action_symbolic = 0,
  stipple_action_numeric = 1
} stipple_action;

typedef enum STIPPLE_ANY_INT {
  stipple_hyb_partition_auto = 0,
  stipple_hyb_partition_user = 1,
  stipple_hyb_partition_max = 2
} stipple_hyb_partition;

typedef enum STIPPLE_ANY_INT {
  stipple_analysis_policy_reuse = 0,
  stipple_analysis_policy_force = 1
} stipple_analysis_policy;

typedef enum STIPPLE_ANY_INT { stipple_solve_policy_auto = 0 } stipple_solve_policy;

typedef enum STIPPLE_ANY_INT {
  stipple_itilu0_option_verbose = 1,
  stipple_itilu0_option_stopping_criteria = 2,
  stipple_itilu0_option_compute_nrm_correction = 4,
  stipple_itilu0_option_compute_nrm_residual = 8,
  stipple_itilu0_option_convergence_history = 16,
  stipple_itilu0_option_coo_format = 32
} stipple_itilu0_option;

/// What becomes of inserted entries that share a place. The numbers are PSBLAS's.
typedef enum STIPPLE_ANY_INT {
  stipple_repeats_add = 0,
  stipple_repeats_overwrite = 1,
  stipple_repeats_refuse = 2
} stipple_repeats;

typedef enum STIPPLE_ANY_INT {
  stipple_optimize_transpose = 1,
  stipple_optimize_changing_values = 2
} stipple_optimize_option;

// Stages.

typedef enum STIPPLE_ANY_INT {
  stipple_spmv_stage_buffer_size = 1,
  stipple_spmv_stage_preprocess = 2,
  stipple_spmv_stage_compute = 3
} stipple_spmv_stage;

typedef enum STIPPLE_ANY_INT {
  stipple_spmm_stage_buffer_size = 1,
  stipple_spmm_stage_preprocess = 2,
  stipple_spmm_stage_compute = 3
} stipple_spmm_stage;

typedef enum STIPPLE_ANY_INT {
  stipple_spsv_stage_buffer_size = 1,
  stipple_spsv_stage_preprocess = 2,
  stipple_spsv_stage_compute = 3
} stipple_spsv_stage;

typedef enum STIPPLE_ANY_INT {
  stipple_spsm_stage_buffer_size = 1,
  stipple_spsm_stage_preprocess = 2,
  stipple_spsm_stage_compute = 3
} stipple_spsm_stage;

typedef enum STIPPLE_ANY_INT {
  stipple_spitsv_stage_buffer_size = 1,
  stipple_spitsv_stage_preprocess = 2,
  stipple_spitsv_stage_compute = 3
} stipple_spitsv_stage;

typedef enum STIPPLE_ANY_INT {
  stipple_spgemm_stage_buffer_size = 1,
  stipple_spgemm_stage_nnz = 2,
  stipple_spgemm_stage_compute = 3,
  stipple_spgemm_stage_symbolic = 4,
  stipple_spgemm_stage_numeric = 5
} stipple_spgemm_stage;

typedef enum STIPPLE_ANY_INT {
  stipple_check_spmat_stage_buffer_size = 0,
  stipple_check_spmat_stage_compute = 1
} stipple_check_spmat_stage;

typedef enum STIPPLE_ANY_INT {
  stipple_sparse_to_sparse_stage_analysis = 0,
  stipple_sparse_to_sparse_stage_compute = 1
} stipple_sparse_to_sparse_stage;

typedef enum STIPPLE_ANY_INT {
  stipple_extract_stage_analysis = 0,
  stipple_extract_stage_compute = 1
} stipple_extract_stage;

// Algorithms. Stipple chooses its own, except where a routine says what one means.

typedef enum STIPPLE_ANY_INT {
  stipple_spmv_alg_default = 0,
  stipple_spmv_alg_coo = 1,
  stipple_spmv_alg_csr_adaptive = 2,
  stipple_spmv_alg_csr_stream = 3,
  stipple_spmv_alg_ell = 4,
  stipple_spmv_alg_coo_atomic = 5,
  stipple_spmv_alg_bsr = 6,
  stipple_spmv_alg_csr_lrb = 7
} stipple_spmv_alg;

typedef enum STIPPLE_ANY_INT {
  stipple_spmm_alg_default = 0,
  stipple_spmm_alg_csr = 1,
  stipple_spmm_alg_coo_segmented = 2,
  stipple_spmm_alg_coo_atomic = 3,
  stipple_spmm_alg_csr_row_split = 4,
  stipple_spmm_alg_csr_merge = 5,
  stipple_spmm_alg_coo_segmented_atomic = 6,
  stipple_spmm_alg_bell = 7,
  stipple_spmm_alg_bsr = 8,
  stipple_spmm_alg_csr_merge_path = 9,
  stipple_spmm_alg_csr_nnz_split = 5
} stipple_spmm_alg;

typedef enum STIPPLE_ANY_INT {
  stipple_sddmm_alg_default = 0,
  stipple_sddmm_alg_dense = 1
} stipple_sddmm_alg;

typedef enum STIPPLE_ANY_INT { stipple_spsv_alg_default = 0 } stipple_spsv_alg;

typedef enum STIPPLE_ANY_INT { stipple_spsm_alg_default = 0 } stipple_spsm_alg;

typedef enum STIPPLE_ANY_INT { stipple_spitsv_alg_default = 0 } stipple_spitsv_alg;

typedef enum STIPPLE_ANY_INT { stipple_spgemm_alg_default = 0 } stipple_spgemm_alg;

typedef enum STIPPLE_ANY_INT {
  stipple_sparse_to_dense_alg_default = 0
} stipple_sparse_to_dense_alg;

typedef enum STIPPLE_ANY_INT {
  stipple_dense_to_sparse_alg_default = 0
} stipple_dense_to_sparse_alg;

typedef enum STIPPLE_ANY_INT {
  stipple_sparse_to_sparse_alg_default = 0
} stipple_sparse_to_sparse_alg;

typedef enum STIPPLE_ANY_INT { stipple_extract_alg_default = 0 } stipple_extract_alg;

typedef enum STIPPLE_ANY_INT {
  stipple_itilu0_alg_default = 0,
  stipple_itilu0_alg_async_inplace = 1,
  stipple_itilu0_alg_async_split = 2,
  stipple_itilu0_alg_sync_split = 3,
  stipple_itilu0_alg_sync_split_fusion = 4
} stipple_itilu0_alg;

typedef enum STIPPLE_ANY_INT {
  stipple_gtsv_interleaved_alg_default = 0,
  stipple_gtsv_interleaved_alg_thomas = 1,
  stipple_gtsv_interleaved_alg_lu = 2,
  stipple_gtsv_interleaved_alg_qr = 3
} stipple_gtsv_interleaved_alg;

typedef enum STIPPLE_ANY_INT {
  stipple_gpsv_interleaved_alg_default = 0,
  stipple_gpsv_interleaved_alg_qr = 1
} stipple_gpsv_interleaved_alg;

/// A member that is zero or null takes its default.
typedef struct {
  /// "cg", "gmres", "bicgstab" and so on. By default it follows from the matrix.
  const char* method;
  /// "none", "jacobi", "ilu", "amg" and so on. Likewise.
  const char* preconditioner;
  /// Of |b - A x| / |b|: 1e-8, or 1e-5 in single precision.
  double tolerance;
  double absolute_tolerance;
  /// 20,000.
  int64_t max_iterations;
  /// The directions that GMRES and GCR keep: 30.
  int restart;
  /// Starts from what x holds, and not from zero.
  int has_guess;
} stipple_solve_options;

typedef struct {
  int converged;
  int64_t iterations;
  /// Relative, and computed afresh from x.
  double residual;
  /// "converged", or why not.
  char outcome[32];
  char method[32];
  char preconditioner[32];
} stipple_solve_report;
// NOLINTEND(modernize-use-using, performance-enum-size)

#endif
