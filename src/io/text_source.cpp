#include "io/text_source.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "core/fail.hpp"
#include "io/links.hpp"

namespace stipple::detail::io {
namespace {

constexpr std::size_t head_bytes = 4096;
constexpr std::size_t longest_line = std::size_t{1} << 24U;
/// Reads of over twice zlib's buffer bypass it.
constexpr unsigned zlib_buffer_bytes = 16384;

std::optional<line_fault> fault_of(gzFile file) {
  const int system_code = errno;
  int code = Z_OK;
  gzerror(file, &code);
  switch (code) {
    case Z_OK:
      return std::nullopt;
    case Z_ERRNO:
      return line_fault{"cannot read: " + std::generic_category().message(system_code), errc::io};
    case Z_BUF_ERROR:
      return line_fault{"the compressed data stops short: the file is truncated"};
    case Z_MEM_ERROR:
      throw std::bad_alloc();
    default:
      return line_fault{"the compressed data is damaged"};
  }
}

/// The length of the whole lines. A final CR may be half of a CRLF, so it ends none.
std::size_t whole_lines(std::string_view text) {
  if (text.ends_with('\r')) {
    text.remove_suffix(1);
  }
  return text.find_last_of("\r\n") + 1;
}

}  // namespace

std::string line_name(std::string_view file, std::int64_t line) {
  return formatted("{}, line {}", file, line);
}

void fail_at(std::string_view file, std::int64_t line, const line_fault& fault) {
  fail(fault.code, "{}: {}", line_name(file, line), fault.cause);
}

text_source::text_source(const std::filesystem::path& path) {
  std::error_code ignored;
  const auto status = std::filesystem::status(path, ignored);
  if (is_directory(status)) {
    fail(errc::io, "{}: cannot open: it is a directory", path.native());
  }
  const auto own = exists(status) ? follow_links(path).own_descriptor : std::nullopt;
  file_.reset(own ? gzdopen(fcntl(*own, F_DUPFD_CLOEXEC, 0), "rb") : gzopen(path.c_str(), "rbe"));
  if (!file_) {
    const std::string cause = std::generic_category().message(errno);
    fail(errc::io, "{}: cannot open: {}", path.native(), cause);
  }
  gzbuffer(file_.get(), zlib_buffer_bytes);
  pending_.resize(extend(pending_, 0, head_bytes));
  if (is_regular_file(status) && gzdirect(file_.get()) != 0) {
    if (const auto bytes = std::filesystem::file_size(path, ignored); !ignored) {
      text_bytes_ = static_cast<std::int64_t>(bytes);
    }
  }
}

std::size_t text_source::extend(std::string& buffer, std::size_t size, std::size_t wanted) {
  buffer.resize(std::max(buffer.size(), size + wanted));
  const int got = gzread(file_.get(), buffer.data() + size, static_cast<unsigned>(wanted));
  if (got < static_cast<int>(wanted)) {
    ended_ = true;
    fault_ = fault_of(file_.get());
  }
  return size + std::max(got, 0);
}

std::string_view text_source::take_lines(std::size_t wanted, std::string& buffer) {
  std::size_t size = pending_.size();
  buffer.replace(0, size, pending_);
  std::size_t whole = 0;
  do {
    if (size > longest_line + wanted) {
      throw line_fault{formatted("the line is longer than {} bytes", longest_line),
                       errc::over_limit};
    }
    if (!ended_) {
      size = extend(buffer, size, std::max(wanted, size));
    }
    whole = whole_lines({buffer.data(), size});
  } while (whole == 0 && !ended_);

  if (whole == 0 && fault_) {
    throw line_fault(*fault_);
  }
  if (whole == 0 && size > 0) {
    ends_within_line_ = true;
    buffer.replace(size, 1, "\n");
    whole = ++size;
  }
  pending_.assign(buffer, whole, size - whole);
  return {buffer.data(), whole};
}

}  // namespace stipple::detail::io
