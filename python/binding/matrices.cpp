// Making, measuring, reading and writing matrices.
#include <nanobind/stl/filesystem.h>

#include <numeric>

#include "binding.hpp"
#include "report.hpp"
#include "svg.hpp"

namespace stipple::python {
namespace {

/// A pattern, its values, and whether it is transposed and conjugated.
using operand_argument = std::tuple<const any_pattern*, address, bool, bool>;

/// What the Python class Target holds.
struct conversion_target {
  explicit conversion_target(nb::handle given)
      : kind{enumerator_named("the format", nb::cast<std::string>(given.attr("format")),
                              format::dense),
             nb::cast<bool>(given.attr("wide"))} {
    const auto block = nb::cast<std::pair<int64_t, int64_t>>(given.attr("block"));
    options = {.block = {block.first, block.second},
               .slice_rows = nb::cast<int64_t>(given.attr("slice_rows")),
               .width = nb::cast<std::optional<int64_t>>(given.attr("width")),
               .repeats = enumerator_among<repeats>(
                   "repeats", nb::cast<std::string>(given.attr("repeats")),
                   std::to_array<std::string_view>({"keep", "add", "overwrite", "refuse"}))};
  }

  any_format kind;
  convert_options options;
};

nb::tuple convert_matrix(place where, char type, const any_pattern& a, address values,
                         nb::handle target) {
  const conversion_target to(target);
  return made(where, type, [&]<class T>(context& ctx) {
    return convert(ctx, view_with<T>(a, values), to.kind, to.options);
  });
}

/// The operation is Python's sign for it. The result is CSR.
nb::tuple combine_matrices(place where, char type, char operation, const operand_argument& left,
                           const operand_argument& right, bool wide) {
  return made(where, type, [&]<class T>(context& ctx) {
    const auto operand = [](const operand_argument& given) {
      const auto [pattern, values, transposed, conjugated] = given;
      return under(detail::operand_of(view_with<T>(*pattern, values)), transposed, conjugated);
    };
    using enum detail::combining;
    const auto kind = operation == '@' ? product : operation == '*' ? entrywise_product : sum;
    const auto terms =
        detail::matrix_terms(operand(left), scaled(operation == '-' ? -1 : 1, operand(right)));
    return any_matrix<T>(
        detail::combiner<T>::combine(ctx, kind, terms, any_format{format::csr, wide}));
  });
}

void scale_lines(place where, char type, const any_pattern& a, vector_argument values, bool of_rows,
                 vector_argument factors) {
  run(where, type, [&]<class T>(context& ctx) {
    const auto view = view_with<T>(a, values.first);
    const auto by = vector_in<const T>(ctx, factors);
    of_rows ? scale_rows(ctx, view, vector_in<T>(ctx, values), by)
            : scale_columns(ctx, view, vector_in<T>(ctx, values), by);
  });
}

nb::tuple generate_matrix(place where, char type, std::string_view kind, int64_t size,
                          std::uint64_t seed) {
  return made(where, type,
              [&]<class T>(context& ctx) { return generate<T>(ctx, kind, size, {seed}); });
}

nb::tuple read_file(place where, const std::filesystem::path& path, std::optional<char> wanted) {
  matrix_file file = released(where, [&](context& /*ctx*/) { return matrix_file(path); });
  const file_header header = file.header();
  const char type = wanted.value_or(header.field == file_field::complex ? 'D' : 'd');
  const int64_t mirrors = header.symmetry == file_symmetry::general ? 1 : 2;
  const bool wide =
      std::max(header.rows, header.cols) >= INT32_MAX || header.entries >= INT32_MAX / mirrors;
  return nb::make_tuple(
      type, made(where, type, [&]<class T>(context& ctx) {
        return any_matrix<T>(wide ? std::move(read_matrix<T, int64_t>(ctx, std::move(file)).state())
                                  : std::move(read_matrix<T>(ctx, std::move(file)).state()));
      }));
}

void write_file(place where, char type, const any_pattern& a, address values,
                const std::filesystem::path& path) {
  run(where, type,
      [&]<class T>(context& ctx) { write_matrix(ctx, path, view_with<T>(a, values)); });
}

std::string draw_pattern(place where, char type, const any_pattern& a, address values,
                         std::string_view name) {
  entry_counts grid;
  run(where, type, [&]<class T>(context& ctx) {
    const auto rows = convert<csr_matrix<T, int64_t>>(ctx, view_with<T>(a, values));
    grid = cli::count_cells(copy_to_host(ctx, rows).view(),
                            cli::fit_cell(a.rows, a.cols, cli::svg_frame));
  });
  return cli::draw_svg(
      grid, name,
      cli::describe_shape(a.rows, a.cols, std::reduce(grid.counts.begin(), grid.counts.end())));
}

/// An assembler of the type that it was made with.
class any_assembler {
 public:
  any_assembler(place where, char type, int64_t rows, int64_t cols) : type_(type) {
    run(where, type,
        [&]<class T>(context& ctx) { state_ = std::make_shared<assembler<T>>(ctx, rows, cols); });
  }

  void insert(place where, std::pair<int64_t, int64_t> block, bool wide, vector_argument rows,
              vector_argument columns, vector_argument values) {
    run(where, type_, [&]<class T>(context& ctx) {
      const auto insert_as = [&]<class I>(I /*index*/) {
        typed<T>().insert_blocks(ctx, {block.first, block.second}, vector_in<const I>(ctx, rows),
                                 vector_in<const I>(ctx, columns), vector_in<const T>(ctx, values));
      };
      wide ? insert_as(int64_t{}) : insert_as(std::int32_t{});
      // The next call may come on another stream.
      ctx.synchronize();
    });
  }

  nb::tuple assemble(place where, nb::handle target, bool freezes) {
    const conversion_target to(target);
    return made(where, type_, [&]<class T>(context& ctx) {
      return freezes ? typed<T>().freeze(ctx, to.kind, to.options)
                     : typed<T>().assemble(ctx, to.kind, to.options);
    });
  }

  void refill(place where, std::optional<vector_argument> values, vector_argument to) {
    run(where, type_, [&]<class T>(context& ctx) {
      values ? typed<T>().refill(ctx, vector_in<const T>(ctx, *values), vector_in<T>(ctx, to))
             : typed<T>().refill(ctx, vector_in<T>(ctx, to));
    });
  }

 private:
  template <class T>
  assembler<T>& typed() {
    return *static_cast<assembler<T>*>(state_.get());
  }

  char type_;
  std::shared_ptr<void> state_;
};

}  // namespace

void bind_matrices(nb::module_& module) {
  module.def("convert", &convert_matrix);
  module.def("combine", &combine_matrices);
  module.def("scale_lines", &scale_lines);
  module.def("generate", &generate_matrix);
  module.def("read", &read_file, nb::arg(), nb::arg(), nb::arg().none());
  module.def("write", &write_file);
  module.def("draw", &draw_pattern);
  nb::class_<any_assembler>(module, "Assembler")
      .def(nb::init<place, char, int64_t, int64_t>())
      .def("insert", &any_assembler::insert)
      .def("assemble", &any_assembler::assemble)
      .def("refill", &any_assembler::refill, nb::arg(), nb::arg().none(), nb::arg());
}

}  // namespace stipple::python
