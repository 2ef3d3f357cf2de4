// MKL's inspector-executor product. The few declarations that it takes are written out here, so
// that a build without MKL's headers can still load it.
#include "host_data.hpp"
#include "peers/peer.hpp"
#include "peers/shared_library.hpp"

namespace stipple::bench {
namespace {

/// MKL's matrix_descr for a general matrix: its type, fill mode and diagonal.
struct general_matrix {
  int type = 20;
  int mode = 42;
  int diagonal = 50;
};

int operation(char op) {
  constexpr int non_transpose = 10;
  return non_transpose + static_cast<int>(std::string_view("ntc").find(op));
}

const shared_library& mkl() {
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

void check_mkl(int status, const char* action) {
  if (status != 0) {
    throw std::runtime_error(std::string(action) + " returned " + std::to_string(status));
  }
}

template <class Function, class I>
Function* sparse_function(const std::string& name) {
  return mkl().find<Function>("mkl_sparse_" + name + (sizeof(I) == 8 ? "_64" : ""));
}

template <class T, class I>
call prepare(const product& job, int threads, bool optimized) {
  mkl().find<void(int)>("MKL_Set_Num_Threads")(threads);
  const std::string letter(1, job.type);
  const int op = operation(job.op);
  const auto* offsets = static_cast<const I*>(job.offsets);

  using create = int(void**, int, I, I, const I*, const I*, const void*, const void*);
  void* handle = nullptr;
  check_mkl(sparse_function<create, I>(letter + "_create_csr")(
                &handle, job.base, static_cast<I>(job.rows), static_cast<I>(job.cols), offsets,
                offsets + 1, job.columns, job.values),
            "mkl_sparse_create_csr");
  const std::shared_ptr<void> matrix(handle, sparse_function<int(void*), I>("destroy"));

  if (optimized) {
    constexpr I expected_calls = 1'000'000;
    constexpr int aggressive_memory = 81;
    check_mkl(sparse_function<int(void*, int, general_matrix, I), I>("set_mv_hint")(handle, op, {},
                                                                                    expected_calls),
              "mkl_sparse_set_mv_hint");
    check_mkl(sparse_function<int(void*, int), I>("set_memory_hint")(handle, aggressive_memory),
              "mkl_sparse_set_memory_hint");
    check_mkl(sparse_function<int(void*), I>("optimize")(handle), "mkl_sparse_optimize");
  }

  using product_function = int(int, T, void*, general_matrix, const void*, T, void*);
  return [job, op, matrix, multiply = sparse_function<product_function, I>(letter + "_mv")] {
    check_mkl(
        multiply(op, rounded<T>(job.alpha), matrix.get(), {}, job.x, rounded<T>(job.beta), job.y),
        "mkl_sparse_mv");
  };
}

}  // namespace

// Optimizing makes MKL slower on some matrices, so it is also timed without.
std::vector<peer> mkl_peers(const product& job, int threads) {
  const auto with = [&](const char* name, bool optimized) -> peer {
    return {name, [=] {
              return with_types(job.type, job.index_bits, [&](auto zero, auto position) {
                return prepare<decltype(zero), decltype(position)>(job, threads, optimized);
              });
            }};
  };
  return {with("mkl_optimized", true), with("mkl_plain", false)};
}

}  // namespace stipple::bench
