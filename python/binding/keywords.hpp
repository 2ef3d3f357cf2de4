// Options that come as a dict.
#pragma once

#include "binding.hpp"

namespace stipple::python {

class keywords {
 public:
  /// `subject` is what takes them.
  keywords(std::string_view subject, const nb::dict& given) : subject_(subject) {
    left_.update(given);
  }

  /// Leaves the member as it is unless the option is given.
  template <class T>
  void take(const char* name, T& member) {
    known_ += std::format("{}{}", known_.empty() ? "" : ", ", name);
    if (left_.contains(name) && !nb::try_cast(left_.attr("pop")(name), member)) {
      throw nb::type_error(
          std::format("the option {} of {} has the wrong type or size", name, subject_).c_str());
    }
  }

  void refuse_others() const {
    if (!left_.empty()) {
      throw nb::type_error(std::format("{} has no option {}; it takes {}", subject_,
                                       nb::repr((*left_.begin()).first).c_str(),
                                       known_.empty() ? "none" : known_)
                               .c_str());
    }
  }

 private:
  std::string subject_;
  nb::dict left_;
  std::string known_;
};

/// The options of each preconditioner.
template <class Kind>
void take_options(keywords& given, Kind& kind, pivot_options& pivots) {
#define STIPPLE_TAKE(member)                 \
  if constexpr (requires { kind.member; }) { \
    given.take(#member, kind.member);        \
  }
  // clang-format off
  STIPPLE_TAKE(size) STIPPLE_TAKE(degree) STIPPLE_TAKE(block_size) STIPPLE_TAKE(threshold)
  STIPPLE_TAKE(same_on_every_device) STIPPLE_TAKE(level) STIPPLE_TAKE(modified) STIPPLE_TAKE(fill)
  // clang-format on
#undef STIPPLE_TAKE
          if constexpr (std::same_as<Kind, amg>) {
    std::string name = "v";
    given.take("cycle", name);
    kind.cycle = enumerator_among<cycle>("the cycle", name,
                                         std::to_array<std::string_view>({"v", "w", "k"}));
  }
  if constexpr (std::same_as<Kind, iterative_ilu0>) {
    given.take("tolerance", kind.sweeps.tolerance);
    given.take("max_sweeps", kind.sweeps.max_sweeps);
  }
  if constexpr (std::convertible_to<Kind, incomplete_method>) {
    std::optional<std::pair<double, coefficient>> boost;
    given.take("shift", pivots.shift);
    given.take("absolute_shift", pivots.absolute_shift);
    given.take("boost", boost);
    pivots.boost = boost.transform([](auto pair) { return pivot_boost{pair.first, pair.second}; });
  }
}

/// By the names of preconditioner_names, but for "operator".
template <class T>
preconditioner<T> preconditioner_from(std::string_view name, const nb::dict& options,
                                      pivot_options& pivots) {
  enumerator_among<int>("the preconditioner", name,
                        std::span(preconditioner_names).first(preconditioner_names.size() - 1));
  preconditioner<T> result = *preconditioner_named<T>(name);
  keywords given(name, options);
  std::visit([&](auto& kind) { take_options(given, kind, pivots); }, result);
  given.refuse_others();
  return result;
}

}  // namespace stipple::python
