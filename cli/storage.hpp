// The ways to store a matrix, by the names that the command line has for them.
#pragma once

#include <optional>
#include <stipple/convert.hpp>
#include <string>

namespace stipple::cli {

struct storage_choice {
  std::string name = "optimized";
  /// Absent for the optimized matrix.
  std::optional<stipple::format> format;
  block_shape block;

  /// Whether zeros that the matrix does not have are stored, and meet x.
  [[nodiscard]] bool fills() const { return format && *format >= format::bsr; }

  template <class T, class I>
  [[nodiscard]] auto count(context& ctx, const csr_view<T, I>& a,
                           std::size_t padding_limit = convert_options{}.padding_limit) const {
    return count_conversion(ctx, a, {*format, sizeof(I) > sizeof(std::int32_t)},
                            {.block = block, .padding_limit = padding_limit});
  }
};

/// Absent if the word names none.
std::optional<storage_choice> storage_named(const std::string& word);

/// The optimized matrix, and then the formats in the order of their enumeration.
std::vector<std::string> storage_names();

}  // namespace stipple::cli
