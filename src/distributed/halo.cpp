// A halo is a matrix of ones, whose product fetches and whose transposed product adds.
#include <stipple/vector_ops.hpp>

#include "core/types.hpp"
#include "distributed/state.hpp"
#include "solvers/spread/joining.hpp"

namespace stipple {
namespace detail {

template <value T>
struct halo_state {
  mpi::distribution layout;
  shared_rows<T> selection;
  /// Each element, and its copies.
  vector<T> counts;

  void add_to_owners(vector_view<const T> copies, vector_view<T> x) const {
    selection.multiply_by(layout.ranks().context(), {{T{1}}, transposed(selection.quickest())},
                          copies, x, x);
  }

  void run(const mpi::part<const T>& x, const mpi::part<const T>& copies, const auto& work) const {
    context& ctx = layout.ranks().context();
    layout.ranks().together([&] {
      check_part("x", x, layout);
      check_vector(ctx, "copies", copies.view, selection.rows());
      check_apart("copies", bytes_of(copies.view), "x", bytes_of(x.view));
      work(ctx);
    });
  }
};

}  // namespace detail

namespace mpi {

template <value T>
halo<T>::halo(const distribution& layout, std::span<const std::int64_t> indices) {
  context& ctx = layout.ranks().context();
  layout.ranks().together([&] {
    std::vector<std::int64_t> numbers(indices.begin(), indices.end());
    layout.state().number("an index", numbers);
    const auto state = std::make_shared<detail::halo_state<T>>(
        layout, detail::selection_of<T>(ctx, numbers, layout.state().numbers),
        stipple::vector<T>(ctx, layout.local_size(), T{1}));
    const stipple::vector<T> ones(ctx, std::ssize(indices), T{1});
    state->add_to_owners(ones.view(), state->counts.view());
    state_ = state;
  });
}

template <value T>
void halo<T>::fetch(part<const T> x, part<T> copies) const {
  state_->run(x, copies,
              [&](context& ctx) { state_->selection.apply(ctx, {T{1}}, x.view, copies.view); });
}

template <value T>
void halo<T>::add_to_owners(part<const T> copies, part<T> x) const {
  state_->run(x, copies, [&](context& /*ctx*/) { state_->add_to_owners(copies.view, x.view); });
}

template <value T>
void halo<T>::average(part<T> x, part<T> copies) const {
  state_->run(x, copies, [&](context& ctx) {
    state_->add_to_owners(copies.view, x.view);
    divide_entrywise(ctx, x.view, state_->counts, x.view);
    state_->selection.apply(ctx, {T{1}}, x.view, copies.view);
  });
}

#define INSTANTIATE(T) template class halo<T>;
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace mpi
}  // namespace stipple
