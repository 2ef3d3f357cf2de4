// Sparse results in stages. A count leaves its work for the fill of the same operands, which uses
// it up. Any other fill counts again, and checks that the caller's arrays have room.
#pragma once

#include "c_api/operands.hpp"
#include "ops/combine/job.hpp"
#include "ops/convert/job.hpp"

namespace stipple::detail::c_api {

/// The caller's arrays for a result.
struct destination {
  /// The format, sizes, index types and base. Its arrays and counts do not matter.
  any_pattern header;
  /// For COO, the rows.
  array outer{};
  array inner{};
  array values{};
  /// Whether the offsets are those of the count, and must not be written.
  bool has_offsets = false;
  /// The entries, blocks or slots that there is room for, if the offsets do not say.
  std::optional<int64_t> room{};
};

/// A header for a typed routine.
inline any_pattern typed_header(format kind, int base, block_shape block = {}) {
  return {.format = kind, .block = block, .base = base};
}

destination destination_of(const call& c, const sparse_matrix_descr& descr);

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

/// The call that made a count.
struct counting_call {
  const memory_pool* pool;
  std::uint64_t number;
};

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

struct summand {
  stored matrix;
  stipple_operation op = stipple_operation_none;

  bool operator==(const summand&) const = default;
};

/// A, B and any D.
class summands {
 public:
  summands(std::initializer_list<summand> given = {}) {
    for (const summand& term : given) {
      add(term);
    }
  }

  void add(const summand& term) { terms_[count_++] = term; }
  [[nodiscard]] int size() const { return count_; }
  [[nodiscard]] const summand* begin() const { return terms_.data(); }
  [[nodiscard]] const summand* end() const { return begin() + count_; }
  const summand& operator[](int number) const { return terms_[number]; }
  bool operator==(const summands& other) const { return std::ranges::equal(*this, other); }

 private:
  std::array<summand, 3> terms_;
  int count_ = 0;
};

struct formula {
  combining kind = combining::sum;
  summands terms;
  coefficient alpha{};
  coefficient beta{};
};

struct counted_combination {
  counting_call origin;
  combining kind;
  summands terms;
  any_pattern asked;
  combination_job job;
  /// From the symbolic stage on, it takes the job's place.
  std::shared_ptr<const combination_steps> plan;
};

using combination_slot = std::shared_ptr<counted_combination>;

/// Writes the offsets, and returns the header. Waits.
any_pattern count_combination(call& c, combination_slot& slot, const formula& f,
                              const destination& to);

/// These write the columns and values, the columns, and the values. All but the last wait.
void fill_combination(call& c, combination_slot& slot, const formula& f, const destination& to);
void fill_symbolic(call& c, combination_slot& slot, const formula& f, const destination& to);
void fill_numeric(call& c, combination_slot& slot, const formula& f, const destination& to);

/// The entries or blocks of a result, or the width of ELL.
int64_t count_in(const any_pattern& counted);

}  // namespace stipple::detail::c_api
