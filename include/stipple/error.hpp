#pragma once

#include <stdexcept>
#include <stipple/types.hpp>
#include <string>

namespace stipple {

enum class errc : std::uint8_t {
  invalid_argument,  ///< a null array, a negative size, an output that overlaps an input
  shape_mismatch,    ///< operands whose sizes do not fit together
  wrong_memory,      ///< an array outside the context's memory space
  invalid_matrix,    ///< offsets or indices that break the format's rules
  overflow,          ///< a count too large for its index type
  over_limit,        ///< input past a documented limit
  out_of_memory,
  no_device,     ///< no usable GPU, or a build without CUDA
  device_fault,  ///< an error reported by the CUDA runtime
  io,            ///< a file that cannot be opened, read or written
  bad_file,      ///< a file whose contents are malformed
  bad_pivot      ///< a diagonal that is missing or zero, or that a factorisation cannot use
};

/// The one exception type. Inputs are intact and the context is usable after it is thrown.
class STIPPLE_API error : public std::runtime_error {
 public:
  error(errc code, const std::string& message, std::int64_t row = -1)
      : std::runtime_error(message), code_(code), row_(row) {}

  [[nodiscard]] errc code() const noexcept { return code_; }
  /// With errc::bad_pivot, the row that the message names. Otherwise -1.
  [[nodiscard]] std::int64_t row() const noexcept { return row_; }

 private:
  errc code_;
  std::int64_t row_;
};

}  // namespace stipple
