#include "ops/checks.hpp"

#include "core/fail.hpp"

namespace stipple::detail {
namespace {

const char* name_of(memory space) { return space == memory::host ? "host" : "device"; }

std::string name_of_device(int device) {
  return device == executor::no_device ? "the CPU" : fmt::format("GPU {}", device);
}

void check_size(const char* name, int64_t size) {
  // Far beyond any memory, and it leaves room to count bytes and to add sizes in 64 bits.
  constexpr int64_t largest_size = int64_t{1} << 56;
  if (size < 0) {
    fail(errc::invalid_argument, "{} is {}; it cannot be negative", name, size);
  }
  if (size > largest_size) {
    fail(errc::over_limit, "{} is {}; the limit is 2^56", name, size);
  }
}

void check_arrays(const csr_pattern& a) {
  if (a.rows > 0) {
    check_not_null("offsets", a.offsets.data);
  } else if (a.stored > 0) {
    fail(errc::invalid_matrix, "a matrix without rows cannot have {} entries", a.stored);
  }
  if (!a.offsets.wide && a.stored + a.base > narrow_max) {
    fail(errc::overflow, "{} entries do not fit in 32-bit offsets; use 64-bit ones", a.stored);
  }
}

void check_arrays(const coo_pattern& a) {
  if (a.stored > 0) {
    check_not_null("row_indices", a.row_indices.data);
  }
}

void check_arrays(const ell_pattern& a) { check_size("width", a.width); }

}  // namespace

void check_not_null(const char* name, const void* data) {
  if (data == nullptr) {
    fail(errc::invalid_argument, "{} is null", name);
  }
}

void check_apart(const char* output_name, const byte_range& output, const char* input_name,
                 const byte_range& input) {
  const auto written = reinterpret_cast<std::uintptr_t>(output.data);
  const auto read = reinterpret_cast<std::uintptr_t>(input.data);
  if (larger(written, read) < smaller(written + output.bytes, read + input.bytes)) {
    fail(errc::invalid_argument, "{} overlaps {}", output_name, input_name);
  }
}

void check_device(const context& ctx, int device) {
  if (device != ctx.state().device) {
    fail(errc::wrong_memory, "the matrix was prepared on {}, and the context works on {}",
         name_of_device(device), name_of_device(ctx.state().device));
  }
}

void check_header(const pattern& a, const void* values) {
  std::visit(
      [&](const auto& format) {
        check_size("rows", format.rows);
        check_size("cols", format.cols);
        check_size("the number of entries", format.stored);
        if (format.base != 0 && format.base != 1) {
          fail(errc::invalid_argument, "base is {}; it must be 0 or 1", format.base);
        }
        if (format.structure > structure::hermitian_upper) {
          fail(errc::invalid_argument, "structure is none of its enumerators");
        }
        if (format.structure != structure::general && format.rows != format.cols) {
          fail(errc::shape_mismatch, "a symmetric or Hermitian matrix must be square, not {} x {}",
               format.rows, format.cols);
        }
        check_arrays(format);
        if (format.stored > 0) {
          check_not_null("columns", format.columns.data);
          check_not_null("values", values);
        }
      },
      a);
}

void check_length(const char* name, int64_t length, int64_t expected) {
  if (length != expected) {
    fail(errc::shape_mismatch, "{} has {} elements, and the matrix needs {}", name, length,
         expected);
  }
}

void check_space(const context& ctx, const char* name, memory space) {
  if (space != ctx.space()) {
    fail(errc::wrong_memory, "{} is in {} memory, and the context works in {} memory", name,
         name_of(space), name_of(ctx.space()));
  }
}

}  // namespace stipple::detail
