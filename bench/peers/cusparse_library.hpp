// cuSPARSE, loaded on first use. Each function's type comes from cusparse.h.
#pragma once

#include <cusparse.h>

#include "peers/shared_library.hpp"

/// The loaded library's function of that name.
#define STIPPLE_CUSPARSE(name) ::stipple::bench::cusparse_library().find<decltype(name)>(#name)

namespace stipple::bench {

inline const shared_library& cusparse_library() {
  static const shared_library library = [] {
    auto folders = folders_under("CUDA_HOME");
    folders.emplace_back(STIPPLE_CUDA_LIBRARY_DIR "/");
    folders.emplace_back("/usr/local/cuda/lib64/");
    return shared_library({"libcusparse.so." + std::to_string(CUSPARSE_VER_MAJOR)}, folders);
  }();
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

}  // namespace stipple::bench
