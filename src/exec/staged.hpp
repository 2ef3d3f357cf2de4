#pragma once

#include "core/portability.hpp"

namespace stipple::detail {

/// The body of a loop in two stages, so that a GPU can have the loads of several steps under way.
/// `load` has no effects and may be called again; `store` takes its result after its arguments.
template <class Load, class Store>
struct staged {
  Load load;
  Store store;

  template <class... Step>
  STIPPLE_WORKER void operator()(Step... step) const {
    store(step..., load(step...));
  }
};

template <class Load, class Store>
staged(Load, Store) -> staged<Load, Store>;

template <class Body>
inline constexpr bool is_staged = false;

template <class Load, class Store>
inline constexpr bool is_staged<staged<Load, Store>> = true;

/// The body of a loop over rows' entries, of which a CPU does the first stage once for each row.
template <class Open, class Visit>
struct per_row {
  Open open;
  Visit visit;

  STIPPLE_WORKER void operator()(int64_t row, int64_t position) const {
    visit(open(row), position);
  }
};

template <class Open, class Visit>
per_row(Open, Visit) -> per_row<Open, Visit>;

/// The way that an array of cells runs in memory.
enum class cell_order : std::uint8_t { row_by_row, slot_by_slot };

}  // namespace stipple::detail
