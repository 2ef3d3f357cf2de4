// cuSPARSE, loaded on first use. Each function's type comes from cusparse.h.
#pragma once

// Some of the conversions are deprecated, and still the only ones.
#define DISABLE_CUSPARSE_DEPRECATED
#include <cusparse.h>

#include <cctype>
#include <memory>
#include <stipple/any.hpp>

#include "peers/shared_library.hpp"

/// The loaded library's function of that name.
#define STIPPLE_CUSPARSE(name) ::stipple::bench::cusparse_library().find<decltype(name)>(#name)

/// The function cusparse<t>name for a type's letter, declared as for doubles: they differ only in
/// what their pointers point to.
#define STIPPLE_CUSPARSE_TYPED(letter, name)                            \
  ::stipple::bench::cusparse_library().find<decltype(cusparseD##name)>( \
      std::string("cusparse") + static_cast<char>(std::toupper(letter)) + #name)

namespace stipple::bench {

inline shared_library load_cuda_library(const std::string& name, int major_version) {
  auto folders = folders_under("CUDA_HOME");
  folders.emplace_back(STIPPLE_CUDA_LIBRARY_DIR "/");
  folders.emplace_back("/usr/local/cuda/lib64/");
  return {{"lib" + name + ".so." + std::to_string(major_version)}, folders};
}

inline const shared_library& cusparse_library() {
  static const shared_library library = load_cuda_library("cusparse", CUSPARSE_VER_MAJOR);
  return library;
}

inline void check_cusparse(cusparseStatus_t status, const char* action) {
  if (status != CUSPARSE_STATUS_SUCCESS) {
    throw std::runtime_error(std::string(action) + ": " +
                             STIPPLE_CUSPARSE(cusparseGetErrorString)(status));
  }
}

/// The process's one handle, set to `stream`. It is never destroyed, since at exit the CUDA runtime
/// may go first.
inline cusparseHandle_t cusparse_handle(void* stream) {
  static cusparseHandle_t handle = [] {
    cusparseHandle_t created = nullptr;
    check_cusparse(STIPPLE_CUSPARSE(cusparseCreate)(&created), "cusparseCreate");
    return created;
  }();
  check_cusparse(STIPPLE_CUSPARSE(cusparseSetStream)(handle, static_cast<cudaStream_t>(stream)),
                 "cusparseSetStream");
  return handle;
}

inline cudaDataType cuda_type(char letter) {
  switch (letter) {
    case 's':
      return CUDA_R_32F;
    case 'c':
      return CUDA_C_32F;
    case 'z':
      return CUDA_C_64F;
    default:
      return CUDA_R_64F;
  }
}

inline cusparseIndexBase_t cusparse_base(int base) {
  return base == 1 ? CUSPARSE_INDEX_BASE_ONE : CUSPARSE_INDEX_BASE_ZERO;
}

inline cusparseDirection_t cusparse_direction(const block_shape& block) {
  return block.order == order::by_row ? CUSPARSE_DIRECTION_ROW : CUSPARSE_DIRECTION_COLUMN;
}

/// The older functions' description of a matrix.
inline std::shared_ptr<cusparseMatDescr> cusparse_general_matrix(int base) {
  cusparseMatDescr_t raw = nullptr;
  check_cusparse(STIPPLE_CUSPARSE(cusparseCreateMatDescr)(&raw), "cusparseCreateMatDescr");
  std::shared_ptr<cusparseMatDescr> owner(raw, STIPPLE_CUSPARSE(cusparseDestroyMatDescr));
  check_cusparse(STIPPLE_CUSPARSE(cusparseSetMatIndexBase)(raw, cusparse_base(base)),
                 "cusparseSetMatIndexBase");
  return owner;
}

inline std::shared_ptr<const cusparseDnVecDescr> cusparse_input_vector(std::int64_t size,
                                                                       const void* values,
                                                                       char letter) {
  cusparseConstDnVecDescr_t raw = nullptr;
  check_cusparse(STIPPLE_CUSPARSE(cusparseCreateConstDnVec)(&raw, size, values, cuda_type(letter)),
                 "cusparseCreateConstDnVec");
  return {raw, STIPPLE_CUSPARSE(cusparseDestroyDnVec)};
}

}  // namespace stipple::bench
