// The matrices: given files as they are, the same tiled, and generated ones.
#pragma once

#include <filesystem>

#include "host_matrix.hpp"
#include "options.hpp"

namespace stipple::bench {

struct suite_member {
  std::string name;
  /// "small", "tiled", "generated" or "shapes".
  std::string matrix_class;
  /// Empty for a generated matrix.
  std::filesystem::path file;
  /// The generator's size argument.
  std::int64_t size = 0;
  /// The same for heavy operations.
  std::int64_t smaller_size = 0;
};

inline bool selects(const std::vector<std::string>& wanted, const std::string& name) {
  return wanted.empty() || std::ranges::find(wanted, name) != wanted.end();
}

/// The members that the options select, class by class. Throws if there are none.
std::vector<suite_member> list_suite(const options& chosen);

/// `memory_bytes` is the memory that the operands will live in, and limits the tiling.
host_matrix build_matrix(const suite_member& member, const options& chosen, context& host,
                         std::size_t memory_bytes);

}  // namespace stipple::bench
