// The pattern that an owner's factors have, and where its entries find their values.
#pragma once

#include "ops/factor/host_rows.hpp"
#include "portable/gather.hpp"

namespace stipple::detail {

struct factor_outline {
  /// Owns its arrays, and has base 0 and no map.
  row_order rows;
  /// From the source's values; fill is zero.
  value_gather gather;
};

/// The source's own entries, or those of its lower triangle. Waits.
factor_outline outline_of(context& ctx, const row_order& source, bool lower_only);

/// `wanted` may have entries that the source lacks, and lack others. Waits.
factor_outline outline_of(context& ctx, const row_order& source, const host_rows& on_host,
                          const host_rows& wanted);

/// Waits.
host_rows rows_on_host(context& ctx, const csr_pattern& a);

/// A copy in the context's memory, as in factor_outline. Waits.
row_order rows_in(context& ctx, const host_rows& a);

}  // namespace stipple::detail
