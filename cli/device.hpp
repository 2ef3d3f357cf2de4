// The context that --device asks for.
#pragma once

#include <stipple/csr.hpp>

#include "commands.hpp"

namespace stipple::cli {

context open_context(device_choice choice);

/// For a command that only reads and writes text, where `auto` has no use for a GPU.
context open_context_for_text(device_choice choice);

/// "cpu" or "cuda".
const char* device_name(const context& ctx);
/// That of the ranks, if there are any.
std::string describe_device(const context& ctx, const other_ranks* ranks = nullptr);

/// Calls use(view) with the matrix in the context's memory, copied there only if need be.
template <class T, class I, class Use>
auto with_matrix_in(context& ctx, const csr_view<T, I>& a, const Use& use) {
  return a.space == ctx.space() ? use(a) : use(csr_matrix<T, I>(ctx, a).view());
}

}  // namespace stipple::cli
