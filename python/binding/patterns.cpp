// A pattern to and from Python, where it is a dict of sizes and a dict of arrays.
#include <nanobind/ndarray.h>

#include "binding.hpp"

namespace stipple::python {
namespace {

struct size_member {
  const char* name;
  int64_t any_pattern::* member;
};

constexpr auto size_members =
    std::to_array<size_member>({{"rows", &any_pattern::rows},
                                {"cols", &any_pattern::cols},
                                {"nnz", &any_pattern::nnz},
                                {"width", &any_pattern::width},
                                {"pitch", &any_pattern::pitch},
                                {"slice_rows", &any_pattern::slice_rows},
                                {"slots", &any_pattern::slots},
                                {"overflow", &any_pattern::overflow},
                                {"blocks", &any_pattern::blocks},
                                {"diagonal_count", &any_pattern::diagonal_count}});

struct index_member {
  const char* name;
  const void* any_pattern::* member;
  int64_t array_lengths::* length;
};

constexpr auto index_members = std::to_array<index_member>(
    {{"offsets", &any_pattern::offsets, &array_lengths::offsets},
     {"row_indices", &any_pattern::row_indices, &array_lengths::row_indices},
     {"columns", &any_pattern::columns, &array_lengths::columns},
     {"indices", &any_pattern::indices, &array_lengths::indices},
     {"lengths", &any_pattern::lengths, &array_lengths::lengths},
     {"diagonals", &any_pattern::diagonals, &array_lengths::diagonals}});

void check_length(const char* name, int64_t given, int64_t wanted) {
  if (given != wanted) {
    throw error(errc::shape_mismatch,
                std::format("{} has {} elements, and the matrix needs {}", name, given, wanted));
  }
}

any_pattern pattern_from(const nb::dict& header, const nb::dict& arrays, int64_t values,
                         int device) {
  const auto field = [&]<class T>(const char* name, T otherwise) {
    return header.contains(name) ? nb::cast<T>(header[name]) : otherwise;
  };
  any_pattern a{.format = enumerator_named("the format", nb::cast<std::string>(header["format"]),
                                           format::dense),
                .wide_indices = field("wide_indices", false),
                .wide_offsets = field("wide_offsets", false),
                .block = {field("block_rows", int64_t{}), field("block_cols", int64_t{}),
                          field("blocks_by_column", false) ? order::by_column : order::by_row},
                .space = device < 0 ? memory::host : memory::device};
  for (const auto [name, member] : size_members) {
    a.*member = field(name, int64_t{});
  }
  const array_lengths lengths = lengths_of(a);
  for (const auto [name, member, length] : index_members) {
    const auto [first, size] =
        arrays.contains(name) ? nb::cast<vector_argument>(arrays[name]) : vector_argument{};
    check_length(name, size, lengths.*length);
    a.*member = size == 0 ? nullptr : pointer_to<const void>(first);
  }
  check_length("values", values, lengths.values);
  return a;
}

nb::dict header_of(const any_pattern& a) {
  nb::dict header;
  header["format"] = name_of(a.format);
  header["wide_indices"] = a.wide_indices;
  header["wide_offsets"] = a.wide_offsets;
  header["block_rows"] = a.block.rows;
  header["block_cols"] = a.block.cols;
  header["blocks_by_column"] = a.block.order == order::by_column;
  for (const auto [name, member] : size_members) {
    header[name] = a.*member;
  }
  return header;
}

}  // namespace

nb::object exported(const void* data, int64_t size, char type, int device, nb::handle owner) {
  const nb::dlpack::dtype dtype = type == 'i' ? nb::dtype<std::int32_t>()
                                  : type == 'l'
                                      ? nb::dtype<int64_t>()
                                      : with_value(type, []<class T> { return nb::dtype<T>(); });
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): PyTorch has no arrays that are read-only
  return nb::ndarray<nb::array_api>(
             const_cast<void*>(data), {static_cast<std::size_t>(size)}, owner, {}, dtype,
             device < 0 ? nb::device::cpu::value : nb::device::cuda::value, std::max(device, 0))
      .cast(nb::rv_policy::reference);
}

nb::tuple exported(detail::storage matrix, char type, int device) {
  const detail::stored_matrix& a = *matrix;
  const nb::capsule owner(matrix.release(), [](void* own) noexcept {
    delete static_cast<detail::stored_matrix*>(own);
  });
  nb::dict arrays;
  for (const auto [name, member, length] : index_members) {
    if (a.lengths.*length > 0) {
      const bool wide =
          member == &any_pattern::offsets ? a.pattern.wide_offsets : a.pattern.wide_indices;
      arrays[name] =
          exported(a.pattern.*member, a.lengths.*length, wide ? 'l' : 'i', device, owner);
    }
  }
  if (a.lengths.values > 0) {
    arrays["values"] = exported(a.arrays.back().get(), a.lengths.values, type, device, owner);
  }
  return nb::make_tuple(header_of(a.pattern), arrays, any_pattern(a.pattern),
                        multiplier_of(a, type));
}

void bind_patterns(nb::module_& module) {
  nb::class_<any_pattern>(module, "Pattern").def(nb::new_(&pattern_from));
}

}  // namespace stipple::python
