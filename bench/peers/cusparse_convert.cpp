// cuSPARSE's conversions, which all take 32-bit indices.
#include "machine/cuda_support.hpp"
#include "peers/cusparse_operands.hpp"

namespace stipple::bench {
namespace {

std::shared_ptr<void> reserved_bytes(int bytes) {
  if (bytes < 0) {
    throw std::runtime_error("the size of its workspace overflows");
  }
  return device_buffer(bytes);
}

/// Each method allocates, and returns the call.
class legacy_conversion {
 public:
  legacy_conversion(const conversion_task& task, void* stream)
      : type_(task.types.type),
        a_(task.from, task.types),
        c_(task.to, task.types),
        base_(cusparse_base(task.types.base)),
        direction_(cusparse_direction((task.to.format == format::bsr ? task.to : task.from).block)),
        stream_(static_cast<cudaStream_t>(stream)),
        handle_(cusparse_handle(stream)),
        general_(cusparse_general_matrix(task.types.base)) {}

  [[nodiscard]] call gebsr2gebsr() const {
    int bytes = 0;
    check_cusparse(STIPPLE_CUSPARSE_TYPED(type_, gebsr2gebsr_bufferSize)(
                       handle_, direction_, a_.rows, a_.cols, a_.count, general_.get(), a_.values,
                       a_.outer, a_.inner, a_.height, a_.width, c_.height, c_.width, &bytes),
                   "gebsr2gebsr_bufferSize");
    return
        [*this, buffer = reserved_bytes(bytes), count = STIPPLE_CUSPARSE(cusparseXgebsr2gebsrNnz),
         fill = STIPPLE_CUSPARSE_TYPED(type_, gebsr2gebsr)] {
          int blocks = 0;
          check_cusparse(count(handle_, direction_, a_.rows, a_.cols, a_.count, general_.get(),
                               a_.outer, a_.inner, a_.height, a_.width, general_.get(), c_.outer,
                               c_.height, c_.width, &blocks, buffer.get()),
                         "gebsr2gebsrNnz");
          check_count(blocks);
          check_cusparse(fill(handle_, direction_, a_.rows, a_.cols, a_.count, general_.get(),
                              a_.values, a_.outer, a_.inner, a_.height, a_.width, general_.get(),
                              c_.values, c_.outer, c_.inner, c_.height, c_.width, buffer.get()),
                         "gebsr2gebsr");
        };
  }

  [[nodiscard]] call csr2gebsr() const {
    int bytes = 0;
    check_cusparse(STIPPLE_CUSPARSE_TYPED(type_, csr2gebsr_bufferSize)(
                       handle_, direction_, a_.rows, a_.cols, general_.get(), a_.values, a_.outer,
                       a_.inner, c_.height, c_.width, &bytes),
                   "csr2gebsr_bufferSize");
    return [*this, buffer = reserved_bytes(bytes), count = STIPPLE_CUSPARSE(cusparseXcsr2gebsrNnz),
            fill = STIPPLE_CUSPARSE_TYPED(type_, csr2gebsr)] {
      int blocks = 0;
      check_cusparse(
          count(handle_, direction_, a_.rows, a_.cols, general_.get(), a_.outer, a_.inner,
                general_.get(), c_.outer, c_.height, c_.width, &blocks, buffer.get()),
          "csr2gebsrNnz");
      check_count(blocks);
      check_cusparse(
          fill(handle_, direction_, a_.rows, a_.cols, general_.get(), a_.values, a_.outer, a_.inner,
               general_.get(), c_.values, c_.outer, c_.inner, c_.height, c_.width, buffer.get()),
          "csr2gebsr");
    };
  }

  [[nodiscard]] call gebsr2csr() const {
    return [*this, fill = STIPPLE_CUSPARSE_TYPED(type_, gebsr2csr)] {
      check_cusparse(
          fill(handle_, direction_, a_.rows, a_.cols, general_.get(), a_.values, a_.outer, a_.inner,
               a_.height, a_.width, general_.get(), c_.values, c_.outer, c_.inner),
          "gebsr2csr");
    };
  }

  /// The default algorithm is the only one.
  [[nodiscard]] call csr2csc() const {
    const auto invoke = [*this](auto* function, auto* last) {
      return function(handle_, a_.rows, a_.cols, a_.count, a_.values, a_.outer, a_.inner, c_.values,
                      c_.outer, c_.inner, cuda_type(type_), CUSPARSE_ACTION_NUMERIC, base_,
                      CUSPARSE_CSR2CSC_ALG1, last);
    };
    std::size_t bytes = 0;
    check_cusparse(invoke(STIPPLE_CUSPARSE(cusparseCsr2cscEx2_bufferSize), &bytes),
                   "cusparseCsr2cscEx2_bufferSize");
    return [invoke, buffer = device_buffer(bytes), fill = STIPPLE_CUSPARSE(cusparseCsr2cscEx2)] {
      check_cusparse(invoke(fill, buffer.get()), "cusparseCsr2cscEx2");
    };
  }

  [[nodiscard]] call coo2csr() const { return compressing(a_.outer); }

  [[nodiscard]] call csr2coo() const {
    return [*this, expand = STIPPLE_CUSPARSE(cusparseXcsr2coo)] {
      check_cusparse(expand(handle_, a_.outer, a_.count, a_.rows, c_.outer, base_), "csr2coo");
    };
  }

  /// The sort works in place, so it gets a copy of the indices.
  [[nodiscard]] call coosort() const {
    const std::size_t index_bytes = a_.count * sizeof(int);
    const auto rows = std::static_pointer_cast<int>(device_buffer(index_bytes));
    const auto permutation = std::static_pointer_cast<int>(device_buffer(index_bytes));
    std::size_t bytes = 0;
    check_cusparse(STIPPLE_CUSPARSE(cusparseXcoosort_bufferSizeExt)(
                       handle_, a_.rows, a_.cols, a_.count, a_.outer, a_.inner, &bytes),
                   "coosort_bufferSizeExt");
    return [*this, index_bytes, rows, permutation, buffer = device_buffer(bytes),
            number = STIPPLE_CUSPARSE(cusparseCreateIdentityPermutation),
            sort = STIPPLE_CUSPARSE(cusparseXcoosortByRow), gather = gathering(permutation.get()),
            compress = compressing(rows.get())] {
      copy_on_device(rows.get(), a_.outer, index_bytes);
      copy_on_device(c_.inner, a_.inner, index_bytes);
      check_cusparse(number(handle_, a_.count, permutation.get()), "CreateIdentityPermutation");
      check_cusparse(sort(handle_, a_.rows, a_.cols, a_.count, rows.get(), c_.inner,
                          permutation.get(), buffer.get()),
                     "coosortByRow");
      gather();
      compress();
    };
  }

 private:
  /// The fill would write past the arrays.
  void check_count(int blocks) const {
    if (blocks != c_.count) {
      throw std::runtime_error("its count is wrong: " + std::to_string(blocks) + " blocks, not " +
                               std::to_string(c_.count));
    }
  }

  void copy_on_device(int* to, const int* from, std::size_t bytes) const {
    check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream_),
               "cudaMemcpyAsync");
  }

  [[nodiscard]] call compressing(const int* rows) const {
    return [*this, rows, compress = STIPPLE_CUSPARSE(cusparseXcoo2csr)] {
      check_cusparse(compress(handle_, rows, a_.count, a_.rows, c_.outer, base_), "coo2csr");
    };
  }

  [[nodiscard]] call gathering(int* permutation) const {
    cusparseSpVecDescr_t raw = nullptr;
    check_cusparse(STIPPLE_CUSPARSE(cusparseCreateSpVec)(
                       &raw, a_.count, a_.count, permutation, c_.values, CUSPARSE_INDEX_32I,
                       CUSPARSE_INDEX_BASE_ZERO, cuda_type(type_)),
                   "cusparseCreateSpVec");
    const std::shared_ptr<cusparseSpVecDescr> to(raw, STIPPLE_CUSPARSE(cusparseDestroySpVec));
    return [handle = handle_, from = cusparse_input_vector(a_.count, a_.values, type_), to,
            gather = STIPPLE_CUSPARSE(cusparseGather)] {
      check_cusparse(gather(handle, from.get(), to.get()), "cusparseGather");
    };
  }

  char type_;
  legacy_matrix a_;
  legacy_matrix c_;
  cusparseIndexBase_t base_;
  cusparseDirection_t direction_;
  cudaStream_t stream_;
  cusparseHandle_t handle_;
  std::shared_ptr<cusparseMatDescr> general_;
};

struct routine {
  const char* name;
  conversion_kind kind;
  format from;
  format to;
  call (legacy_conversion::*prepare)() const;
};

using enum conversion_kind;
constexpr std::array<routine, 7> routines{
    {{"cusparse_gebsr2gebsr", convert, format::bsr, format::bsr, &legacy_conversion::gebsr2gebsr},
     {"cusparse_csr2gebsr", convert, format::csr, format::bsr, &legacy_conversion::csr2gebsr},
     {"cusparse_gebsr2csr", convert, format::bsr, format::csr, &legacy_conversion::gebsr2csr},
     {"cusparse_csr2csc", convert, format::csr, format::csc, &legacy_conversion::csr2csc},
     {"cusparse_coo2csr", compress, format::coo, format::csr, &legacy_conversion::coo2csr},
     {"cusparse_csr2coo", expand, format::csr, format::coo, &legacy_conversion::csr2coo},
     {"cusparse_coosort", assemble, format::coo, format::csr, &legacy_conversion::coosort}}};

}  // namespace

std::vector<peer> cusparse_peers(const conversion_task& task, void* stream) {
  for (const auto& entry : routines) {
    if (entry.kind == task.kind && entry.from == task.from.format && entry.to == task.to.format) {
      return {{entry.name, [=] { return (legacy_conversion(task, stream).*entry.prepare)(); }}};
    }
  }
  return {};
}

}  // namespace stipple::bench
