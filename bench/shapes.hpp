// Matrices of awkward shapes, at any size.
#pragma once

#include <string>

#include "host_matrix.hpp"

namespace stipple::bench {

std::vector<std::string> shape_names();

/// Whether its pattern and its values are symmetric.
bool is_symmetric_shape(const std::string& name);

/// With about so many entries, of random values, in ascending columns.
host_matrix make_shape(const std::string& name, std::int64_t entries);

}  // namespace stipple::bench
