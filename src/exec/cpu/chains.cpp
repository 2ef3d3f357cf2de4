#include "exec/chains.hpp"

namespace stipple::detail {

// One thread: a step is too short to be worth handing its result to another.
int64_t measure_chains(cpu_executor& /*ex*/, const triangle_pattern& a, uint32_t* lengths) {
  uint32_t longest = 0;
  with_typed(a.rows.columns, [&, own = a](const auto* columns) {
    for (int64_t turn = 0; turn < own.rows.rows; ++turn) {
      const strided_run entries = own.entries_of(own.turn(turn));
      uint32_t before = 0;
      for (int64_t k = 0; k < entries.count; ++k) {
        before = larger(before, lengths[own.turn(columns[entries[k]] - own.rows.base)]);
      }
      lengths[turn] = before + 1;
      longest = larger(longest, before + 1);
    }
  });
  return longest;
}

}  // namespace stipple::detail
