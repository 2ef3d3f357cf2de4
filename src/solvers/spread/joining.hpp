// A rank's rows and some of its neighbours' as one ordinary matrix, and back. Such a matrix has the
// rank's own rows and columns first, and then those of some ascending ghosts. All of these wait.
#pragma once

#include "solvers/shared_rows.hpp"

namespace stipple::detail {

/// Some own rows, whole, with numbered columns. Each has its place in the list for a row.
template <class T>
entry_list whole_rows(context& ctx, const shared_rows<T>& a, std::span<const int64_t> rows);

/// The border, and below it the rows of some ghosts.
template <class T>
entry_list border_and_rows(context& ctx, const shared_rows<T>& a, std::span<const int64_t> ghosts);

/// The ghosts within so many links of a rank's own unknowns.
template <class T>
std::vector<int64_t> ghosts_within(context& ctx, const shared_rows<T>& a, int layers);

/// Takes what border_and_rows gave for `ghost_rows` ghosts. Entries are left out unless their
/// column is the rank's own or one of `ghosts`.
template <class T>
shared_rows<T> joined_rows(context& ctx, const shared_rows<T>& a, entry_list others,
                           int64_t ghost_rows, std::span<const int64_t> ghosts);

/// Of a matrix with a rank's own rows alone.
template <class T>
shared_rows<T> parted_rows(context& ctx, const shared_rows<T>& a, std::span<const int64_t> ghosts,
                           shared_numbering rows, shared_numbering cols);

/// The matrix that copies the numbered elements of a vector.
template <class T>
shared_rows<T> selection_of(context& ctx, std::span<const int64_t> numbers,
                            const shared_numbering& cols);

/// The column of a joined matrix for a number. It is past the last if that is no ghost either.
int64_t joined_column(int64_t number, const numbering& cols, std::span<const int64_t> ghosts);

}  // namespace stipple::detail
