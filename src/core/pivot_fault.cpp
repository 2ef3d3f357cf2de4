#include "core/pivot_fault.hpp"

#include <array>
#include <utility>

#include "core/fail.hpp"

namespace stipple::detail {

void throw_pivot_fault(int kind, int64_t row) {
  constexpr std::array calls{"triangular solve", "incomplete LU", "incomplete Cholesky",
                             "tridiagonal solve", "pentadiagonal solve"};
  constexpr std::array<const char*, std::to_underlying(pivot_problem::count)> complaints{
      "is missing: the row stores no diagonal entry", "is zero", "is negative",
      "is infinite or NaN", "shares its row with an infinite or NaN entry"};
  const auto code = static_cast<std::size_t>(kind - first_pivot_fault);
  const auto call = static_cast<pivot_call>(code / complaints.size());
  std::string system;
  if (call == pivot_call::tridiagonal_solve || call == pivot_call::pentadiagonal_solve) {
    constexpr int low_bits = band_position::index_bits + band_position::stage_bits;
    const int64_t row_bits = row >> low_bits;
    const int64_t low = row % (int64_t{1} << low_bits);
    const int64_t from_one = low >> (row_bits + band_position::stage_bits);
    system = from_one == 0 ? "" : formatted(" in system {}", from_one - 1);
    row = low % (int64_t{1} << row_bits);
  }
  throw error(errc::bad_pivot,
              formatted("{}: the pivot of row {}{} {}", calls[std::to_underlying(call)], row,
                        system, complaints[code % complaints.size()]),
              row);
}

}  // namespace stipple::detail
