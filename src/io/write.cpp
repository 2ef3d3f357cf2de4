#include "io/boeing/write.hpp"

#include <algorithm>
#include <atomic>
#include <stipple/convert.hpp>

#include "core/types.hpp"
#include "exec/cpu/parallel.hpp"
#include "io/entries.hpp"
#include "io/host.hpp"
#include "io/tasks.hpp"
#include "io/text_writer.hpp"
#include "io/values.hpp"
#include "ops/formats.hpp"

namespace stipple {
namespace detail::io {
namespace {

constexpr std::int64_t piece_entries = std::int64_t{1} << 15;

std::int64_t pieces_in(std::int64_t entries) {
  return (entries + piece_entries - 1) / piece_entries;
}

struct item_range {
  std::int64_t begin;
  std::int64_t end;
};

item_range entries_of_piece(std::int64_t piece, std::int64_t entries) {
  return {piece * piece_entries, std::min(entries, (piece + 1) * piece_entries)};
}

template <class T>
constexpr file_field field_of = is_complex<T> ? file_field::complex : file_field::real;

/// Makes arrays readable on the host, by keeping copies of those on the device.
class host_access {
 public:
  host_access(context& ctx, memory space) : ctx_(ctx), space_(space) {}

  template <class T>
  const T* readable(const T* items, std::int64_t count) {
    return static_cast<const T*>(readable_bytes(items, count * sizeof(T)));
  }

  index_reader readable(index_array indices, std::int64_t count, int base) {
    return {{readable_bytes(indices.data, count * index_bytes(indices.wide)), indices.wide}, base};
  }

 private:
  const void* readable_bytes(const void* data, std::size_t bytes) {
    if (space_ == memory::host || data == nullptr) {
      return data;
    }
    std::byte* const to =
        copies_.emplace_back(std::make_unique_for_overwrite<std::byte[]>(bytes)).get();
    copy(ctx_, byte_range{data, bytes, space_}, to, bytes, memory::host);
    return to;
  }

  context& ctx_;
  memory space_;
  std::vector<std::unique_ptr<std::byte[]>> copies_;
};

template <class T>
file_symmetry symmetry_of(structure kind) {
  if (kind == structure::general) {
    return file_symmetry::general;
  }
  return is_hermitian(kind) && is_complex<T> ? file_symmetry::hermitian : file_symmetry::symmetric;
}

/// Writes in the format of the file's ending. for_each_in(piece, visit) calls visit(row, column,
/// value) for a piece's entries, in several threads at once.
template <class V, class ForEach>
void write_pieces(int threads, text_writer& writer, const file_header& header, std::int64_t pieces,
                  const ForEach& for_each_in, const progress_callback& progress) {
  if (!has_boeing_ending(writer.name())) {
    const auto format = [&](std::int64_t piece, std::string& text) {
      for_each_in(piece, [&](auto... parts) { append_entry(text, header, parts...); });
    };
    return writer.write(threads, header_text(header), pieces, format, progress);
  }
  require_host_memory(writer.name().native(),
                      static_cast<double>(header.entries) * sizeof(entry<V, std::int64_t>));
  entry_list<V, std::int64_t> list;
  list.blocks.resize(pieces);
  std::atomic<std::int64_t> off_diagonal = 0;
  run_tasks(threads, pieces, [&](std::int64_t piece) {
    std::vector<entry<V, std::int64_t>> block;
    block.reserve(std::min(piece_entries, header.entries));
    for_each_in(piece, [&](auto... parts) { block.push_back({parts...}); });
    off_diagonal +=
        std::ranges::count_if(block, [](auto& item) { return item.row != item.column; });
    list.blocks[piece] = std::move(block);
  });
  list.mirrored = header.symmetry == file_symmetry::general ? 0 : off_diagonal.load();
  write_boeing(threads, writer, header, std::move(list), progress);
}

template <class T>
void write_csr(context& ctx, text_writer&& writer, const csr_pattern& a, const T* stored_values,
               const write_options& options) {
  host_access host(ctx, a.space);
  const index_reader offsets = host.readable(a.offsets, a.rows + 1, a.base);
  const index_reader columns = host.readable(a.columns, a.stored, a.base);
  const T* values = host.readable(stored_values, a.stored);
  const auto for_each_listed = [&](item_range positions, const auto& visit) {
    walk_rows(offsets, a.rows, positions.begin, positions.end, [&](auto row, auto position) {
      const std::int64_t column = columns[position];
      const placement place = place_entry(a.structure, false, row, column);
      // A file with a symmetry lists the lower triangle.
      if (place.mirrored && row < column) {
        visit(column, row, after_change(values[position], place.mirrored_change));
      } else if (place.direct) {
        visit(row, column, after_change(values[position], place.direct_change));
      }
    });
  };

  file_header header{.rows = a.rows,
                     .cols = a.cols,
                     .field = field_of<T>,
                     .symmetry = symmetry_of<T>(a.structure)};
  if (a.structure == structure::general) {
    header.entries = a.stored;
  } else if (a.stored > 0) {
    for_each_listed({0, a.stored}, [&](auto... /*entry*/) { ++header.entries; });
  }
  const auto for_each_in = [&](std::int64_t piece, const auto& visit) {
    for_each_listed(entries_of_piece(piece, a.stored), visit);
  };
  write_pieces<T>(ctx.threads(), writer, header, pieces_in(a.stored), for_each_in,
                  options.progress);
}

/// `a` is general and valid, in any memory.
template <class T>
void write_array(context& ctx, const std::filesystem::path& path, const dense_view<T>& a,
                 const write_options& options) {
  naming_shortage(path.native(), [&] {
    text_writer writer(path);
    const bool by_row = a.order == order::by_row;
    const std::int64_t pitch = std::max(a.pitch, by_row ? a.cols : a.rows);
    const auto place = [&](std::int64_t row, std::int64_t column) {
      return by_row ? row * pitch + column : column * pitch + row;
    };
    const std::int64_t count = a.rows * a.cols;
    host_access host(ctx, a.space);
    const T* values = host.readable(a.values, count == 0 ? 0 : place(a.rows - 1, a.cols - 1) + 1);
    const file_header header{a.rows, a.cols, count, file_layout::array, field_of<T>};
    const auto for_each_in = [&](std::int64_t piece, const auto& visit) {
      const auto [begin, end] = entries_of_piece(piece, count);
      for (std::int64_t k = begin; k < end; ++k) {
        visit(k % a.rows, k / a.rows, values[place(k % a.rows, k / a.rows)]);
      }
    };
    write_pieces<T>(ctx.threads(), writer, header, pieces_in(count), for_each_in, options.progress);
  });
}

template <class V>
void write_list(int threads, text_writer& writer, file_header header,
                entry_list<V, std::int64_t> list, const progress_callback& progress) {
  if (has_boeing_ending(writer.name())) {
    return write_boeing(threads, writer, header, std::move(list), progress);
  }
  if (header.layout == file_layout::compressed_columns) {
    header.layout = file_layout::coordinate;
  }
  const auto format = [&](std::int64_t piece, std::string& text) {
    for (const auto& [row, column, number] : list.blocks[piece]) {
      append_entry(text, header, row, column, number);
    }
  };
  writer.write(threads, header_text(header), std::ssize(list.blocks), format, progress);
}

}  // namespace
}  // namespace detail::io

namespace detail {

template <value T>
void write_matrix(context& ctx, const std::filesystem::path& path, const any_view<T>& a,
                  const write_options& options) {
  std::optional<any_matrix<T>> converted;
  if (a.format == format::csr) {
    stipple::validate(ctx, a);
  } else {
    converted = convert(ctx, a, {format::csr, true});
  }
  const any_view<T> rows = converted ? converted->view() : a;
  io::naming_shortage(path.native(), [&] {
    io::write_csr(ctx, io::text_writer(path), std::get<csr_pattern>(resolve(rows)), rows.values,
                  options);
  });
}

template <value T>
void write_vector(context& ctx, const std::filesystem::path& path, vector_view<const T> x,
                  const write_options& options) {
  if (x.size < 0 || (x.size > 0 && x.data == nullptr)) {
    fail(errc::invalid_argument, "write_vector: x is null or has a negative size");
  }
  io::write_array<T>(ctx, path, {.rows = x.size, .cols = 1, .values = x.data, .space = x.space},
                     options);
}

template <value T>
void write_dense(context& ctx, const std::filesystem::path& path, const any_view<T>& a,
                 const write_options& options) {
  if (a.format == format::dense && a.structure == structure::general) {
    stipple::validate(ctx, a);
    io::write_array(ctx, path, restore<dense_view<T>>(a, a.values), options);
  } else {
    const auto whole = convert<dense_matrix<T>>(ctx, a, {.whole = true});
    io::write_array(ctx, path, whole.view(), options);
  }
}

#define STIPPLE_INSTANTIATE(T)                                                                \
  template void write_matrix<T>(context&, const std::filesystem::path&, const any_view<T>&,   \
                                const write_options&);                                        \
  template void write_dense<T>(context&, const std::filesystem::path&, const any_view<T>&,    \
                               const write_options&);                                         \
  template void write_vector<T>(context&, const std::filesystem::path&, vector_view<const T>, \
                                const write_options&);
STIPPLE_FOR_EACH_VALUE(STIPPLE_INSTANTIATE)

}  // namespace detail

void convert_file(context& ctx, matrix_file from, const std::filesystem::path& to,
                  const write_options& options) {
  using namespace detail::io;
  const auto half_from = [&progress = options.progress](double start) -> progress_callback {
    return progress ? [&progress, start](double done) { progress(start + done / 2); } : progress;
  };
  detail::open_file& source = from.state();
  naming_shortage(source.name, [&] {
    text_writer writer(to);
    with_exact_entries(ctx.threads(), source, half_from(0), [&](auto list) {
      write_list(ctx.threads(), writer, source.header, std::move(list), half_from(0.5));
    });
  });
}

}  // namespace stipple
