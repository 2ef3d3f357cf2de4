#include "core/fault.hpp"

#include "core/fail.hpp"
#include "core/pivot_fault.hpp"
#include "core/vector_fault.hpp"

namespace stipple::detail {

void throw_fault(uint64_t word) {
  const int64_t position = fault_log::position_in(word);
  const auto kind = static_cast<int>(~word & 127U);
  if (kind >= first_vector_fault) {
    throw_vector_fault(kind, static_cast<uint64_t>(position));
  }
  if (kind >= first_pivot_fault) {
    throw_pivot_fault(kind, position);
  }
  if (static_cast<fault_kind>(kind) == fault_kind::row_index) {
    fail(errc::invalid_matrix,
         "compress_rows: the row index at position {} is outside the matrix, or smaller than the "
         "one before it",
         position);
  }
  fail(errc::invalid_matrix,
       "expand_rows: the offset at position {} breaks the rule that offsets rise from the base to "
       "the base plus the number of entries",
       position);
}

}  // namespace stipple::detail
