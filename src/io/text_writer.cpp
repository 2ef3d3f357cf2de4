#include "io/text_writer.hpp"

#include <zlib.h>

#include <algorithm>

#include "core/fail.hpp"
#include "io/boeing/type_code.hpp"
#include "io/foreign_formats.hpp"
#include "io/tasks.hpp"

namespace stipple::detail::io {
namespace {

constexpr std::int64_t pieces_per_thread = 4;

std::filesystem::path checked_name(const std::filesystem::path& path) {
  if (has_foreign_ending(path)) {
    fail(errc::invalid_argument,
         "{}: the name's ending means another format; write .mtx, .rb or .hb, with or without .gz",
         path.native());
  }
  if (const auto type = parse_type_code(format_ending(path)); type && type->elemental) {
    fail(errc::invalid_argument,
         "{}: the name's ending means an elemental matrix; only assembled ones are written",
         path.native());
  }
  return path;
}

/// A gzip file may be a series of members that were compressed apart.
std::string gzip_member(std::string text) {
  constexpr int gzip_window = MAX_WBITS + 16;
  constexpr int memory_level = 8;
  z_stream stream{};
  // Digits have few long repeats: a higher level takes several times as long for little.
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, gzip_window, memory_level,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_stream*)> cleanup(&stream, deflateEnd);
  std::string member(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(member.data());
  stream.avail_out = static_cast<uInt>(member.size());
  deflate(&stream, Z_FINISH);  // cannot fail with deflateBound's room
  member.resize(stream.total_out);
  return member;
}

}  // namespace

text_writer::text_writer(const std::filesystem::path& path)
    : file_(checked_name(path)), compressed_(has_gzip_ending(path)) {}

void text_writer::write(int threads, const std::string& header, std::int64_t pieces,
                        const piece_formatter& format, const progress_callback& progress) {
  file_.write(compressed_ ? gzip_member(header) : header);
  std::vector<std::string> texts(threads * pieces_per_thread);
  for (std::int64_t done = 0; done < pieces;) {
    const std::int64_t count = std::min(std::ssize(texts), pieces - done);
    run_tasks(threads, count, [&](std::int64_t slot) {
      // Grown here, since neighbouring strings share a cache line.
      std::string text = std::move(texts[slot]);
      text.clear();
      format(done + slot, text);
      texts[slot] = compressed_ ? gzip_member(std::move(text)) : std::move(text);
    });
    for (std::int64_t slot = 0; slot < count; ++slot) {
      file_.write(texts[slot]);
    }
    done += count;
    if (progress) {
      progress(static_cast<double>(done) / static_cast<double>(pieces));
    }
  }
  file_.commit();
}

}  // namespace stipple::detail::io
