// The stages of a conversion.
#pragma once

#include "c_api/stages.hpp"
#include "ops/convert/job.hpp"

namespace stipple::detail::c_api {

/// Which entries a conversion keeps.
struct selection {
  enum class kind : std::uint8_t { all, above, percentage, lower, upper };

  kind rule = kind::all;
  /// The threshold, the percentage, or the triangle's outermost diagonal.
  double amount = 0;

  bool operator==(const selection&) const = default;
};

struct conversion_source {
  stored matrix;
  c_api::selection selection{};
  /// For a matrix whose offsets alone tell how many entries it has.
  std::optional<entry_arrays> unmeasured{};
};

/// CSR, CSC or BSR, for routines that are not told the number of entries.
conversion_source unmeasured_source(call& c, format kind, extents grid, const entry_arrays& arrays,
                                    int base, block_shape block = {});

/// Reads the last offset if that is needed, and only then can check the other arrays.
stored measured(call& c, const conversion_source& from);

struct counted_conversion {
  counting_call origin;
  conversion_source from;
  any_pattern asked;
  conversion_job job;
  /// A dense source as CSR, if entries are selected from it.
  conversion_job listing;
  storage listed;
};

using conversion_slot = std::shared_ptr<counted_conversion>;

/// Writes the offsets, if the result has any and `to` has their array. Returns the header. Waits.
any_pattern count_conversion(call& c, conversion_slot& slot, const conversion_source& from,
                             const destination& to);

/// Waits.
void fill_conversion(call& c, conversion_slot& slot, const conversion_source& from,
                     const destination& to, stipple_action action = stipple_action_numeric);

// The two stages of a typed routine, whose result has offsets unless it has no `rows`.
void count_typed(call& c, const conversion_source& from, int64_t rows, const any_pattern& header,
                 array offsets, result total);
void fill_typed(call& c, const char* bench_case, const conversion_source& from, int64_t rows,
                const any_pattern& header, const entry_arrays& to);

// The same where the count gives the length of each of some rows or columns.
void count_lengths(call& c, const conversion_source& from, const any_pattern& header, int64_t lines,
                   array lengths, result total);
void fill_by_lengths(call& c, const char* bench_case, const conversion_source& from,
                     const any_pattern& header, int64_t lines, array lengths,
                     const entry_arrays& to);

}  // namespace stipple::detail::c_api
