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
      "is infinite or NaN"};
  const auto code = static_cast<std::size_t>(kind - first_pivot_fault);
  throw error(errc::bad_pivot,
              std::format("{}: the pivot of row {} {}", calls[code / complaints.size()], row,
                          complaints[code % complaints.size()]),
              row);
}

}  // namespace stipple::detail
