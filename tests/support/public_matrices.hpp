// The public test matrices, which lie outside the project.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

/// Why a test that needs them is skipped.
inline constexpr const char* no_public_matrices = "STIPPLE_MATRICES is not set";

/// Empty if there is none.
inline std::filesystem::path public_folder() {
  const char* const named = std::getenv("STIPPLE_MATRICES");
  return named == nullptr ? "" : named;
}

inline std::filesystem::path real_matrix(const std::string& name) {
  return public_folder() / "real" / (name + ".mtx.gz");
}
