// Writing each format from rows. Every target has its sizes and unwritten arrays, and each element
// of those is written.
#pragma once

#include "portable/convert/unite.hpp"
#include "portable/movers.hpp"

namespace stipple::detail {

/// What counting found out about a target: its offsets from zero, and its keys if it has any.
using target_outline = grouped_keys;

// convert/outline.cpp

/// The slots before each slice, which is as wide as its longest row. Waits.
template <class Executor>
target_outline outline_slices(Executor& ex, const csr_pattern& a, int64_t slice_rows);

/// The entries past `width` in the rows before each row. Waits.
template <class Executor>
target_outline outline_overflow(Executor& ex, const csr_pattern& a, int64_t width);

/// The entries before each row. Waits.
template <class Executor>
target_outline outline_rows(Executor& ex, const ell_pattern& a);

/// The same for compressed blocks whose block columns ascend strictly.
template <class Executor>
target_outline outline_rows(Executor& ex, const block_pattern& a);

template <class Executor>
void copy_indices(Executor& ex, index_reader from, int64_t count, index_writer to);

// convert/write_rows.cpp

template <class Executor, class Mover>
void write_target(Executor& ex, const csr_pattern& a, const csr_pattern& to, Mover mover);

template <class Executor, class Mover>
void write_target(Executor& ex, const csr_pattern& a, const coo_pattern& to, Mover mover);

/// `a` has no repeats. The gaps between rows are left alone.
template <class Executor, class Mover>
void write_target(Executor& ex, const csr_pattern& a, const dense_pattern& to, Mover mover);

/// `a` has no repeats.
template <class Executor, class Mover>
void write_target(Executor& ex, const csr_pattern& a, const target_outline& outline,
                  const diagonal_pattern& to, Mover mover);

// convert/write_slots.cpp

template <class Executor, class Mover>
void write_target(Executor& ex, const csr_pattern& a, const target_outline& outline,
                  const ell_pattern& to, Mover mover);

template <class Executor, class Mover>
void write_target(Executor& ex, const csr_pattern& a, const target_outline& outline,
                  const hybrid_pattern& to, Mover mover);

/// `a` is not sliced.
template <class Executor, class Mover>
void write_target(Executor& ex, const ell_pattern& a, const target_outline& outline,
                  const csr_pattern& to, Mover mover);

// convert/write_blocks.cpp

/// `a` is compressed, and its block columns ascend strictly.
template <class Executor, class Mover>
void write_target(Executor& ex, const block_pattern& a, const target_outline& outline,
                  const block_pattern& to, Mover mover);

template <class Executor, class Mover>
void write_target(Executor& ex, const block_pattern& a, const target_outline& outline,
                  const csr_pattern& to, Mover mover);

}  // namespace stipple::detail
