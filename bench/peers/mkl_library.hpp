// MKL, loaded on first use. The few declarations that it takes are written out where they are
// called, so that a build without MKL's headers can still load it.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "peers/shared_library.hpp"

namespace stipple::bench {

/// MKL's matrix_descr for a general matrix: its type, fill mode and diagonal.
struct general_matrix {
  int type = 20;
  int mode = 42;
  int diagonal = 50;
};

inline int mkl_operation(char op) {
  constexpr int non_transpose = 10;
  return non_transpose + static_cast<int>(std::string_view("ntc").find(op));
}

inline const shared_library& mkl() {
  static const shared_library library = [] {
    const shared_library loaded({"libmkl_rt.so.3", "libmkl_rt.so.2", "libmkl_rt.so"},
                                folders_under("MKLROOT"));
    // On Intel's OpenMP runtime MKL would have a second pool of threads, spinning against ours.
    constexpr int gnu_threading = 3;
    constexpr int lp64_interface = 0;
    loaded.find<int(int)>("MKL_Set_Interface_Layer")(lp64_interface);
    loaded.find<int(int)>("MKL_Set_Threading_Layer")(gnu_threading);
    loaded.find<void(int)>("MKL_Set_Dynamic")(0);
    return loaded;
  }();
  return library;
}

inline void check_mkl(int status, const char* action) {
  if (status != 0) {
    throw std::runtime_error(std::string(action) + " returned " + std::to_string(status));
  }
}

template <class Function, class I>
Function* sparse_function(const std::string& name) {
  return mkl().find<Function>("mkl_sparse_" + name + (sizeof(I) == 8 ? "_64" : ""));
}

inline void set_mkl_threads(int threads) { mkl().find<void(int)>("MKL_Set_Num_Threads")(threads); }

/// For hints.
inline constexpr int expected_calls = 1'000'000;

/// After the hint that names the operation.
template <class I>
void optimize_hinted(void* matrix) {
  constexpr int aggressive_memory = 81;
  check_mkl(sparse_function<int(void*, int), I>("set_memory_hint")(matrix, aggressive_memory),
            "mkl_sparse_set_memory_hint");
  check_mkl(sparse_function<int(void*), I>("optimize")(matrix), "mkl_sparse_optimize");
}

/// Owns one of MKL's matrices.
template <class I>
std::shared_ptr<void> mkl_owner(void* handle) {
  return {handle, sparse_function<int(void*), I>("destroy")};
}

/// MKL's matrix on the caller's arrays.
template <class I>
std::shared_ptr<void> mkl_csr(char type, int base, std::int64_t rows, std::int64_t cols,
                              const void* offsets, const void* columns, const void* values) {
  using create = int(void**, int, I, I, const I*, const I*, const void*, const void*);
  const auto* starts = static_cast<const I*>(offsets);
  void* handle = nullptr;
  check_mkl(sparse_function<create, I>(type + std::string("_create_csr"))(
                &handle, base, static_cast<I>(rows), static_cast<I>(cols), starts, starts + 1,
                columns, values),
            "mkl_sparse_create_csr");
  return mkl_owner<I>(handle);
}

}  // namespace stipple::bench
