// What the C interface's opaque pointers point to.
#pragma once

#include <map>
#include <stipple/factor_plan.hpp>
#include <stipple/sweeps.hpp>
#include <stipple/triangular.hpp>

#include "c_api/stored.hpp"
#include "ops/checks.hpp"

namespace stipple::detail::c_api {

/// A stipple_mat_descr.
struct description {
  stipple_matrix_type type = stipple_matrix_type_general;
  stipple_fill_mode fill = stipple_fill_mode_lower;
  stipple_diag_type diagonal = stipple_diag_type_non_unit;
  stipple_index_base base = stipple_index_base_zero;
  stipple_storage_mode storage = stipple_storage_mode_sorted;
};

/// A plan, and what it was made for. Callers give the arrays anew each time, and may give others.
template <class Plan>
struct analysis {
  any_pattern pattern;
  /// Zero if there is no analysis.
  stipple_datatype type = no_datatype;
  /// Null if a row has no diagonal.
  std::shared_ptr<const Plan> plan{};
  /// The first such row, from the matrix's base.
  int64_t missing_row = -1;

  [[nodiscard]] bool is_for(const stored& a) const { return type == a.type && pattern == a; }

  /// Keeps what make() returns.
  static analysis of(const stored& a, const auto& make) {
    analysis result{a, a.type};
    try {
      result.plan = make();
    } catch (const error& fault) {
      if (fault.code() != errc::bad_pivot) {
        throw;
      }
      result.missing_row = fault.row();
    }
    return result;
  }
};

/// By fill mode, then diagonal, then operation.
template <class Plan>
using triangle_analyses = std::array<std::array<analysis<Plan>, 6>, 2>;

struct factor_settings {
  double near_zero = 0;
  std::optional<pivot_boost> boost{};
};

struct counted_conversion;
struct counted_combination;

/// Which terms alpha A B + beta D has.
struct product_terms {
  bool multiplies = false;
  bool adds = false;
};

/// The part of a stipple_mat_info that a copy has too. Plans never change, so they can be shared.
struct analyses {
  analysis<product_plan> product;
  triangle_analyses<triangle_plan> triangles;
  /// For ILU and IC.
  std::array<analysis<factor_analysis>, 2> factors;
  std::array<factor_settings, 2> settings;
  std::optional<product_terms> terms;
};

/// Where solves record their bad pivots, in place of the context's log.
struct pivot_record {
  buffer<uint64_t> words;
  /// Clearing costs a GPU as much as a small solve, so only a query asks for it.
  bool was_reported = false;
};

/// What the latest analysis or solve of a fill mode worked on.
struct latest_triangle {
  /// Zero before the first.
  int64_t block_rows = 0;
  int base = 0;
  int64_t missing_row = -1;
};

/// A stipple_mat_info.
struct information : analyses {
  pivot_record solve_pivots;
  std::array<latest_triangle, 2> latest_solves;
  std::array<buffer<pivot_report>, 2> factor_reports;
  /// These hold values, which each solve replaces.
  triangle_analyses<sweep_plan> sweeps;
  /// By fill mode, of the latest analysis or solve.
  std::array<int64_t, 2> bad_sweep_rows{-1, -1};
  std::shared_ptr<counted_combination> combination;
};

/// A matrix that the library made.
struct owned_matrix {
  std::shared_ptr<const stored_matrix> arrays;
  stipple_datatype type = no_datatype;

  [[nodiscard]] stored view() const { return {arrays->pattern, arrays->arrays.back().get(), type}; }
};

/// A stipple_hyb_mat.
struct hybrid {
  owned_matrix matrix;
  int64_t entries = 0;
};

struct sparse_vector_descr {
  int64_t size = 0;
  int64_t nnz = 0;
  void* indices = nullptr;
  void* values = nullptr;
  stipple_indextype index_type = stipple_indextype_i32;
  stipple_index_base base{};
  stipple_datatype type = no_datatype;
};

struct dense_vector_descr : dense_array {
  allocation owned{};
};

struct dense_matrix_descr {
  stored matrix;
  detail::batch batch{};
};

struct sparse_matrix_descr {
  stored matrix;
  description attributes{};
  detail::batch batch{};
  /// Blocked ELL's, as the caller gave it.
  int64_t ell_cols = 0;
  std::shared_ptr<const stored_matrix> owned{};

  /// An optimized_matrix of the value type, and the matrix that it is a copy of.
  std::shared_ptr<void> optimized{};
  any_pattern packed_source{};
  /// Null while that copy lacks the descriptor's values.
  const packed_state* packed = nullptr;

  /// Preprocessing takes a descriptor that is const.
  mutable std::unique_ptr<information> analysed{};

  information& info() const {
    if (!analysed) {
      analysed = std::make_unique<information>();
    }
    return *analysed;
  }
};

/// What ILU(0) by sweeps keeps in the caller's buffer elsewhere.
struct swept_factors {
  analysis<factor_analysis> plan;
  std::vector<double> residuals;
  int options = 0;
};

class handle_state {
 public:
  explicit handle_state(context first);

  [[nodiscard]] context& current() const { return *current_; }
  void set_stream(void* stream);
  [[nodiscard]] bool logs(stipple_layer_mode layer) const { return (layers_ & layer) != 0; }

  stipple_pointer_mode pointer_mode = stipple_pointer_mode_host;

 private:
  /// A context orders its streams, to share its scratch. Callers here expect no such order, and may
  /// destroy a stream before they set the next.
  std::map<void*, context> by_stream_;
  context* current_;
  int layers_;

 public:
  std::map<void*, allocation> callers_blocks;
  /// From a count to its fill, for routines that have no object to keep it in.
  std::shared_ptr<counted_conversion> conversion;
  std::shared_ptr<counted_combination> combination;
  swept_factors swept;
};

}  // namespace stipple::detail::c_api
