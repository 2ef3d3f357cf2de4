// Matrices of any size, for tests and benchmarks.
#pragma once

#include <stipple/csr.hpp>
#include <string_view>

namespace stipple {

struct generate_options {
  std::uint64_t seed = 1;
};

/// The kinds that `generate` knows.
STIPPLE_API std::vector<std::string> generator_kinds();

/// A square matrix with sorted columns, in the context's memory.
///
/// | kind       | size         | matrix                                                  |
/// |------------|--------------|---------------------------------------------------------|
/// | "poisson7" | grid edge    | the 7-point Laplacian: 6 on the diagonal, -1 beside it  |
/// | "box27"    | grid edge    | a 27-point stencil                                      |
/// | "elastic3" | grid edge    | 3x3 blocks on a 27-point stencil                        |
/// | "cloud"    | points       | random points in a cube, about 17 neighbours each       |
/// | "rmat"     | log2 of rows | a Graph500 graph: 16 edges a vertex, repeats merged     |
///
/// All but poisson7 have random values in (-1, 1). All but rmat are symmetric (Hermitian, when
/// complex) and positive definite, with a dominant diagonal. The work is done on the host, and the
/// result does not depend on the number of threads. Waits.
template <value T, index I = std::int32_t, index O = I>
STIPPLE_API csr_matrix<T, I, O> generate(context& ctx, std::string_view kind, std::int64_t size,
                                         const generate_options& options = {});

}  // namespace stipple
