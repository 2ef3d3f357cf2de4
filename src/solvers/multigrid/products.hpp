// The sparse products of a multigrid's setup, which new values repeat.
#pragma once

#include <stipple/combine.hpp>

#include "solvers/shared_rows.hpp"

namespace stipple::detail {

struct product_rules {
  /// Whether the CPU may take all the factors in one pass, which leaves the columns in no order.
  bool in_one_pass = false;
  bool wide_offsets = false;
  bool for_updates = false;
};

/// Of two matrices, or of three: first * (second * third).
template <class T>
class repeated_product {
 public:
  using factors = std::initializer_list<shared_rows<T>>;

  /// Gives nothing if the result would have more than `most` entries. Waits.
  std::optional<shared_rows<T>> form(context& ctx, factors of, const product_rules& rules,
                                     bool conjugate_first = false,
                                     int64_t most = std::numeric_limits<int64_t>::max());

  /// For new values on the same patterns, unless they are distributed.
  void refresh(context& ctx, factors of, const shared_rows<T>& result) const;

 private:
  std::optional<shared_rows<T>> form_alone(context& ctx, std::span<const shared_rows<T>> of,
                                           const product_rules& rules, int64_t most);

  bool conjugate_first_ = false;
  /// By the number of their left factor. Both are null for one pass.
  std::array<std::shared_ptr<const combination_steps>, 2> plans_;
  int64_t inner_entries_ = 0;
};

}  // namespace stipple::detail
