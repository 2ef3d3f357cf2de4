// A conversion between counting and filling.
#pragma once

#include <stipple/edit.hpp>

#include "ops/formats.hpp"
#include "portable/convert/targets.hpp"
#include "portable/gather.hpp"

namespace stipple::detail {

/// What a target is written from.
enum class route : std::uint8_t {
  /// `rows`, which are the target's own.
  rows,
  /// `rows`, which are the target's columns.
  transposed_rows,
  /// The source, which is ELL.
  slots,
  /// The source, which is BSR.
  blocks
};

struct conversion_job {
  int device = executor::no_device;
  pattern source;
  /// The last is the source's values.
  array_ranges source_arrays;
  std::size_t value_bytes = 0;
  /// Whether the pattern of the result depends on the values.
  bool drops_zeros = false;

  /// Without arrays.
  any_pattern target;
  detail::route route = route::rows;
  row_order rows;
  target_outline outline;
};

struct conversion_request {
  any_format format;
  convert_options options;
  /// For the kinds of ELL that have them.
  int64_t least_width = 0;
  int64_t least_pitch = 0;
  /// Whether the columns of a compressed source ascend strictly, if that is known.
  std::optional<bool> ascends;
  /// Whether counted_offsets will be called.
  bool needs_offsets = true;
};

/// A matrix of any size that is made of a source's entries, and is transposed if the source is.
struct chosen_entries {
  /// Without runs.
  row_order rows;
  /// As the caller will see it.
  stipple::structure structure = structure::general;
};

/// `source` is the pattern of `a`, which is valid. What is `chosen` is converted in its stead, to a
/// format that runs the same way. Waits.
template <value T>
conversion_job count_job(context& ctx, const any_view<T>& a, const pattern& source,
                         const conversion_request& request,
                         std::optional<chosen_entries> chosen = {});

/// Validates `a`, and waits.
template <value T>
conversion_job count_job(context& ctx, const any_view<T>& a, conversion_request request);

/// Validates `a`, and waits.
template <value T>
conversion_job count_edit_job(context& ctx, const any_view<T>& a, const edit& change,
                              const edit_options& options);

/// Waits.
template <value T>
storage make_result(context& ctx, const conversion_job& job);

/// The offsets of a CSR, CSC, BSR or BSC result, from zero. Null where only filling finds them.
index_reader counted_offsets(const conversion_job& job);

/// Fills the indices alone, and so reads no values. Waits.
void write_indices(context& ctx, const conversion_job& job, const array_ranges& arrays);

/// For each of the target's values, its entry of job.rows or its position in the source, or -1.
index_buffer place_values(context& ctx, const conversion_job& job);

}  // namespace stipple::detail
