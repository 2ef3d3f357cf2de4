// What reading and generating share: a matrix of a size that someone else chose is checked, built
// on the host and then handed to the context.
#pragma once

#include <stipple/csr.hpp>
#include <string_view>

#include "core/fail.hpp"

namespace stipple::detail::io {

/// `subject` starts the message of either check.
void require_host_memory(std::string_view subject, double bytes);
void require_index_range(std::string_view subject, std::int64_t count, std::string_view of_what,
                         std::size_t index_bytes);

template <class T, class I, class O>
double csr_bytes(std::int64_t rows, std::int64_t entries) {
  return static_cast<double>(rows) * sizeof(O) +
         static_cast<double>(entries) * (sizeof(T) + sizeof(I));
}

/// For a handler of any exception. A shortage of memory goes on as the library's own error, whose
/// message starts with `subject`, and all else as it is.
[[noreturn]] void rethrow_naming(std::string_view subject);

template <class Work>
auto naming_shortage(std::string_view subject, const Work& work) {
  try {
    return work();
  } catch (...) {
    rethrow_naming(subject);
  }
}

/// The matrix that build(host_context) makes, in the memory of `ctx`.
template <class Build>
auto build_on_host(context& ctx, std::string_view subject, const Build& build) {
  return naming_shortage(subject, [&] {
    if (ctx.space() == memory::host) {
      return build(ctx);
    }
    auto host = context::cpu(ctx.threads());
    const auto matrix = build(host);
    return std::remove_const_t<decltype(matrix)>(ctx, matrix.view());
  });
}

}  // namespace stipple::detail::io
