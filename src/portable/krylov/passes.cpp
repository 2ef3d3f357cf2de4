#include "portable/krylov/passes.hpp"

#include "core/types.hpp"
#include "exec/passes.hpp"
#include "portable/vectors/factors.hpp"
#include "portable/vectors/reductions.hpp"
#include "portable/vectors/terms.hpp"

namespace stipple::detail {
namespace {

/// A sum whose factors have been read. A term that it lacks repeats the first, times zero, so that
/// loops over it have no branches.
template <class T, int Terms>
struct open_sum {
  T* to;
  const T* vectors[Terms];
  T factors[Terms];
  bool works;

  STIPPLE_WORKER explicit open_sum(const gated_sum& sum)
      : to(static_cast<T*>(sum.to)), works(sum.gate == nullptr || *sum.gate) {
    for (int k = 0; k < Terms; ++k) {
      const vector_term_at& term = sum.terms[k];
      const coefficient factor = term.factor == nullptr ? coefficient{1, 0} : *term.factor;
      const double sign = term.vector == nullptr ? 0 : term.sign;
      vectors[k] =
          static_cast<const T*>(term.vector == nullptr ? sum.terms[0].vector : term.vector);
      factors[k] = rounded_to<T>({sign * factor.real, sign * factor.imag});
    }
  }

  /// The CPU has seen the gate before it comes here.
  [[nodiscard]] STIPPLE_WORKER bool is_open() const { return this_executor::is_serial || works; }

  [[nodiscard]] STIPPLE_WORKER T at(int64_t i) const {
    i = is_open() ? i : 0;
    T sum = factors[0] * vectors[0][i];
    for (int k = 1; k < Terms; ++k) {
      sum = multiply_add(sum, factors[k], vectors[k][i]);
    }
    return sum;
  }

  STIPPLE_WORKER void store(int64_t i, T sum) const {
    if (is_open()) {
      to[i] = sum;
    }
  }
};

bool is_known_closed(const gated_sum& sum) {
  return this_executor::is_serial && sum.gate != nullptr && !*sum.gate;
}

struct sum_stages {
  static constexpr int most = 8;

  gated_sum at[most];
  int count = 0;
};

template <class T>
void sweep_stages(this_executor& ex, int64_t size, const sum_stages& stages) {
  sweep(ex, size, stages.count, [=] STIPPLE_WORKER(int stage) {
    const open_sum<T, gated_sum::most_terms> sum(stages.at[stage]);
    return staged{[=](int64_t i) { return sum.at(i); }, [=](int64_t i, T x) { sum.store(i, x); }};
  });
}

template <class T, bool Weighted>
void fold_sum(this_executor& ex, int64_t size, const gated_sum& given, const T* weights,
              double* squares) {
  const auto open = [=] STIPPLE_WORKER() {
    const open_sum<T, 2> sum(given);
    return staged{
        [=](int64_t i) { return two_values<T>{sum.at(i), Weighted ? T(weights[i]) : T{}}; },
        [=](int64_t i, two_values<T> loaded) {
          sum.store(i, loaded.x);
          const T x = Weighted ? loaded.x * loaded.y : loaded.x;
          return numbers<1>{{dot_terms<T>{{}, true}.of(x, x).at[0]}};
        }};
  };
  fold<add_up>(ex, size, open, [=] STIPPLE_WORKER(numbers<1> total) { *squares = total.at[0]; });
}

constexpr int dots_at_once = 4;

template <class Element>
struct several {
  Element at[dots_at_once];
};

template <class T>
void fold_dots(this_executor& ex, int64_t size, several<const T*> others, int count, const T* x,
               bool conjugated, coefficient* to) {
  constexpr int parts = is_complex<T> ? 2 : 1;
  using sums = numbers<dots_at_once * parts>;
  const auto open = [=] STIPPLE_WORKER() {
    using loads = two_values<several<T>, T>;
    return staged{[=](int64_t i) {
                    loads loaded{{}, x[i]};
                    for (int k = 0; k < dots_at_once; ++k) {
                      loaded.x.at[k] = others.at[k][i];
                    }
                    return loaded;
                  },
                  [=](int64_t /*i*/, const loads& loaded) {
                    sums terms;
                    for (int k = 0; k < dots_at_once; ++k) {
                      const auto term = dot_terms<T>{{}, conjugated}.of(loaded.x.at[k], loaded.y);
                      for (int part = 0; part < parts; ++part) {
                        terms.at[k * parts + part] = term.at[part];
                      }
                    }
                    return terms;
                  }};
  };
  fold<add_up>(ex, size, open, [=] STIPPLE_WORKER(const sums& totals) {
    for (int k = 0; k < dots_at_once; ++k) {
      if (k < count) {
        to[k] = {totals.at[k * parts], parts == 1 ? 0 : totals.at[k * parts + parts - 1]};
      }
    }
  });
}

}  // namespace

template <class T, class Executor>
void form_sums(Executor& ex, int64_t size, std::span<const gated_sum> sums) {
  for (auto next = sums.begin(); next != sums.end();) {
    sum_stages stages;
    for (; next != sums.end() && stages.count < sum_stages::most; ++next) {
      stages.at[stages.count] = *next;
      stages.count += is_known_closed(*next) ? 0 : 1;
    }
    sweep_stages<T>(ex, size, stages);
  }
}

template <class T, class Executor>
void form_and_measure(Executor& ex, int64_t size, const gated_sum& sum, const T* weights,
                      double* squares) {
  if (!is_known_closed(sum)) {
    (weights == nullptr ? fold_sum<T, false> : fold_sum<T, true>)(ex, size, sum, weights, squares);
  }
}

template <class T, class Executor>
void form_dots(Executor& ex, int64_t size, std::span<const work_vector> others, const T* x,
               bool conjugated, coefficient* to) {
  for (std::size_t first = 0; first < others.size(); first += dots_at_once) {
    const auto count = static_cast<int>(smaller<std::size_t>(others.size() - first, dots_at_once));
    several<const T*> group{};
    for (int k = 0; k < dots_at_once; ++k) {
      group.at[k] = static_cast<const T*>(others[first + smaller(k, count - 1)]);
    }
    if (count == 1) {
      fold_dot(ex, size, group.at[0], x, conjugated, result_slot{to + first});
    } else {
      fold_dots(ex, size, group, count, x, conjugated, to + first);
    }
  }
}

#define INSTANTIATE(T)                                                                           \
  template void form_sums<T>(this_executor&, int64_t, std::span<const gated_sum>);               \
  template void form_and_measure(this_executor&, int64_t, const gated_sum&, const T*, double*);  \
  template void form_dots(this_executor&, int64_t, std::span<const work_vector>, const T*, bool, \
                          coefficient*);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
