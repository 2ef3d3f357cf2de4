// Moving values between the source's order and that of the strips.
#include "core/packed_format.hpp"
#include "core/types.hpp"
#include "exec/parallel.hpp"
#include "portable/strips/strips.hpp"

namespace stipple::detail::strips {
namespace {

template <class T>
bool all_have_same_bits(this_executor& ex, const T* values, const int32_t* sources, int64_t count) {
  return none(ex, count, [=] STIPPLE_WORKER(int64_t i) {
    const auto first = bits_as<packed::value_bits<T>>(values[0]);
    const auto own = bits_as<packed::value_bits<T>>(values[i]);
    bool differs = false;
    for (int word = 0; word < packed::words_in<T>; ++word) {
      differs |= own.words[word] != first.words[word];
    }
    return differs && sources[i] >= 0;
  });
}

}  // namespace

template <class Executor, class T>
void overwrite_values(Executor& ex, const encoded_pattern& pattern, value_source<T> values,
                      const encoded_values& target) {
  const int32_t* const sources = pattern.sources.data();
  T* const to = reinterpret_cast<T*>(target.numbers.data());
  for_each(ex, pattern.step_count * step_size,
           [=] STIPPLE_WORKER(int64_t i) { to[i] = sources[i] < 0 ? T{} : values[sources[i]]; });
}

template <class Executor, class T>
encoded_values encode_values(Executor& ex, const encoded_pattern& pattern, value_source<T> values,
                             bool changing) {
  const int64_t count = pattern.step_count * step_size;
  encoded_values all{buffer<std::byte>(ex.allocate_bytes(count, sizeof(T)))};
  overwrite_values(ex, pattern, values, all);
  const T* const numbers = view_of<T>(pattern, all).values;
  const bool is_uniform =
      !changing && all_have_same_bits(ex, numbers, pattern.sources.data(), count);
  if (is_uniform) {
    encoded_values one{buffer<std::byte>(ex.allocate_bytes(1, sizeof(T))), true};
    ex.copy({numbers, sizeof(T), ex.space()}, one.numbers.data(), ex.space());
    all = std::move(one);
  }
  ex.synchronize();
  return all;
}

template <class Executor, class T>
void unpack(Executor& ex, const encoded_pattern& pattern, const encoded_values& values,
            index_writer columns, T* to) {
  const matrix<T> a = view_of<T>(pattern, values);
  const int32_t* const sources = pattern.sources.data();
  // Teams start in order and take little, so the few strips being written stay in the L2 cache.
  constexpr int share = 256;
  static_assert(step_size % share == 0);
  for_each_team<std::byte>(ex, pattern.step_count * (step_size / share),
                           [=] STIPPLE_WORKER(this_team team, std::byte& /*memory*/, int64_t n) {
                             team.for_each(share, [&](int own) {
                               const int64_t i = n * share + own;
                               const int32_t entry = sources[i];
                               const int32_t column = a.column_at(i);
                               const T value = a.values[a.is_uniform ? 0 : i];
                               if (entry >= 0) {
                                 columns.set(entry, column);
                                 to[entry] = value;
                               }
                             });
                           });
}

#define INSTANTIATE(T)                                                                           \
  template encoded_values encode_values(this_executor&, const encoded_pattern&, value_source<T>, \
                                        bool);                                                   \
  template void overwrite_values(this_executor&, const encoded_pattern&, value_source<T>,        \
                                 const encoded_values&);                                         \
  template void unpack(this_executor&, const encoded_pattern&, const encoded_values&,            \
                       index_writer, std::add_pointer_t<T>);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail::strips
