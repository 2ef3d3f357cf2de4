// Matrices from insertions and from files.
#include <stipple/assemble.hpp>
#include <stipple/io.hpp>

#include "c_api/logging.hpp"
#include "c_api/multiplier.hpp"
#include "c_api/operands.hpp"

namespace stipple::detail::c_api {
namespace {

/// A stipple_assembler.
struct any_assembler {
  of_any_value<assembler> parts;
  /// The arrays of the matrix whose pattern is frozen.
  std::weak_ptr<const stored_matrix> frozen{};
};

std::unique_ptr<sparse_matrix_descr> descr_owning(storage arrays, stipple_datatype type) {
  const owned_matrix owner{std::move(arrays), type};
  const stored a = owner.view();
  auto descr = std::make_unique<sparse_matrix_descr>(
      sparse_matrix_descr{.matrix = a,
                          .attributes = {.base = static_cast<stipple_index_base>(a.base)},
                          .owned = owner.arrays});
  descr->info().product = {a, type, owner.arrays->plan};
  return descr;
}

void create_assembler(call& c, created<any_assembler> to, size rows, size cols, size expected,
                      stipple_index_base base, stipple_datatype type) {
  with_value(type, [&]<class T> {
    to.set(std::make_unique<any_assembler>(assembler<T>(c.ready(), rows, cols, {expected, base})));
  });
}

constexpr auto destroy_assembler = destroy<any_assembler>;

struct insertion_arrays {
  using parts = sequence<array, array, array, stipple_indextype, stipple_pointer_mode>;

  array rows;
  array columns;
  array values;
  stipple_indextype index_type;
  stipple_pointer_mode where;
};

void insert_blocks(call& c, any_assembler& into, size count, stipple_direction dir, block_dims dims,
                   insertion_arrays given) {
  const bool wide = is_wide(c, given.index_type);
  for (const array each : {given.rows, given.columns, given.values}) {
    c.need(each, count);
  }
  if (count > largest_size / dims.rows / dims.cols) {
    c.complain(complaint::shape, "the elements have more than 2^56 values");
  }
  context& ctx = c.ready();
  const memory space = given.where == stipple_pointer_mode_host ? memory::host : ctx.space();
  std::visit(
      [&]<class T>(assembler<T>& parts) {
        const auto insert_with = [&]<class I>(I /*index*/) {
          parts.insert_blocks(
              ctx, {dims.rows, dims.cols, order_of(dir)},
              vector_view{static_cast<const I*>(given.rows.data), count * dims.rows, space},
              vector_view{static_cast<const I*>(given.columns.data), count * dims.cols, space},
              vector_view{static_cast<const T*>(given.values.data), count * dims.rows * dims.cols,
                          space});
        };
        wide ? insert_with(int64_t{}) : insert_with(int32_t{});
      },
      into.parts);
}

void insert(call& c, any_assembler& into, size count, insertion_arrays given) {
  insert_blocks(c, into, count, stipple_direction_row, {1, 1}, given);
}

void discard_insertions(any_assembler& from) {
  std::visit([](auto& parts) { parts.discard(); }, from.parts);
}

void assemble(call& c, any_assembler& from, const char* name, size block_rows, size block_cols,
              stipple_repeats rule, stipple_indextype index_type,
              created<sparse_matrix_descr> descr) {
  const any_format target{enumerator_named(c, "format", name, format::dense),
                          is_wide(c, index_type)};
  context& ctx = c.ready();
  const convert_options options{.block = {block_rows, block_cols},
                                .repeats = rule == stipple_repeats_add         ? repeats::add
                                           : rule == stipple_repeats_overwrite ? repeats::overwrite
                                                                               : repeats::refuse};
  std::visit(
      [&]<class T>(assembler<T>& parts) {
        log_bench(c, "assemble", datatype_of<T>);
        auto made =
            descr_owning(std::move(parts.freeze(ctx, target, options).state()), datatype_of<T>);
        from.frozen = made->owned;
        descr.set(std::move(made));
      },
      from.parts);
}

void refill(call& c, any_assembler& from, sparse_matrix_descr& descr) {
  if (!descr.owned || descr.owned != from.frozen.lock()) {
    reject(complaint::value, "descr is not the last matrix that this assembler made");
  }
  log_bench(c, "refill/inserted", descr.matrix);
  std::visit(
      [&]<class T>(assembler<T>& parts) { parts.refill(c.ready(), descr.matrix.values_as<T>()); },
      from.parts);
  update_packed(c, descr);
}

void read_matrix(call& c, const char* path, stipple_indextype index_type, stipple_datatype type,
                 created<sparse_matrix_descr> descr) {
  const bool wide = is_wide(c, index_type);
  log_bench(c, "read", type);
  with_value(type, [&]<class T> {
    descr.set(
        descr_owning(wide ? std::move(stipple::read_matrix<T, int64_t>(c.ready(), path).state())
                          : std::move(stipple::read_matrix<T>(c.ready(), path).state()),
                     type));
  });
}

void read_vector(call& c, const char* path, stipple_datatype type,
                 created<dense_vector_descr> descr) {
  with_value(type, [&]<class T> {
    vector<T> x = stipple::read_vector<T>(c.ready(), path);
    const dense_array elements{x.data(), x.size(), type};
    descr.set(std::make_unique<dense_vector_descr>(elements, x.release()));
  });
}

void write_matrix(call& c, const char* path, const sparse_matrix_descr& descr) {
  stored a = matrix_of(c, descr);
  a.sorted = false;
  with_value(a.type, [&]<class T> { detail::write_matrix(c.ready(), path, a.as<T>(), {}); });
}

void write_vector(call& c, const char* path, const dense_vector_descr& x) {
  with_value(x.type, [&]<class T> { detail::write_vector(c.ready(), path, x.as<const T>(c), {}); });
}

}  // namespace
}  // namespace stipple::detail::c_api

#include "c_api/assemble_entries.inc"
