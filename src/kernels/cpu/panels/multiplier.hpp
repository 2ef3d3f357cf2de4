// From a format's rows to bands, and from their sums to the result.
#pragma once

#include <hwy/cache_control.h>

#include "exec/parallel.hpp"
#include "kernels/cpu/panels/bands.hpp"

namespace stipple::detail {

/// Takes one thread's rows of one matrix, entry by entry, as they lie in CSR, or as slices.
template <class Weight, class X>
class band_multiplier {  // NOLINT(cppcoreguidelines-pro-type-member-init): the arrays are scratch
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init)
  band_multiplier(const panel<X>& p, int64_t matrix)
      : p_(p),
        matrix_(matrix),
        most_rows_(static_cast<int>(
            smaller<int64_t>(most_band_rows, band_bytes / sizeof(sum_type) / p.width))) {
    starts_[0] = 0;
  }

  /// Lists rows. It is a value of its own, so that its count can stay in a register.
  class writer {
   public:
    explicit writer(band_multiplier& band) : band_(band) {}

    void add(int64_t column, auto value) {
      if (count_ == most_entries) [[unlikely]] {
        band_.flush(std::exchange(count_, 0));
      }
      band_.columns_[count_] = static_cast<int32_t>(column);
      band_.values_[count_++] = promoted<Weight>(value);
    }

    void end_row(int64_t row) {
      band_.numbers_[band_.rows_++] = row;
      band_.starts_[band_.rows_] = count_;
      if (band_.rows_ == band_.most_rows_) {
        band_.flush(std::exchange(count_, 0));
      }
    }

   private:
    band_multiplier& band_;
    int64_t count_ = 0;
  };

  writer start_listing() { return writer(*this); }
  void finish() { flush(starts_[rows_]); }

  /// Ends the rows so far, and carries the sums of one that is still open.
  [[gnu::noinline]] void flush(int64_t count) {
    const bool has_open_row = count > starts_[rows_];
    starts_[rows_ + 1] = count;
    sum({rows_ + (has_open_row ? 1 : 0), starts_, columns_, values_, count}, 0, own_sums());
    add_carried();
    carry(rows_, has_open_row);
    finish_rows(numbers_, rows_);
    rows_ = 0;
  }

  void take_in_place(const csr_pattern& a, const Weight* values, int64_t first, int64_t last) {
    const bool is_direct = ends_directly();
    for (; first < last; first += most_rows_) {
      const auto rows = static_cast<int>(smaller<int64_t>(most_rows_, last - first));
      for (int i = 0; i <= rows; ++i) {
        starts_[i] = a.starts()[first + i];
      }
      sum({rows, starts_, static_cast<const int32_t*>(a.columns.data), values, a.stored}, a.base,
          is_direct ? result_from(first) : own_sums());
      if (!is_direct) {
        finish_band(p_, matrix_, first, rows, sums_);
      }
    }
    starts_[0] = 0;
  }

  /// `numbers` are those of the slice's rows.
  void take_slice(slice_band<Weight> rows, const int64_t* numbers, bool are_consecutive) {
    if (ends_directly()) {
      band_target<real> to = result_from(0);
      to.streams = to.streams && (are_consecutive || to.width * sizeof(real) % cache_line == 0);
      rows.numbers = numbers;
      return sum_band(rows, p_.conjugate, to);
    }
    for (int first = 0; first < rows.rows; first += most_rows_) {
      const slice_band<Weight> part = rows.part(first, most_rows_);
      sum_band(part, p_.conjugate, own_sums());
      finish_rows(numbers + first, part.rows);
    }
  }

  /// The pieces of a cut row come in their order, with nothing between them.
  void take_piece(const slice_band<Weight>& piece, int64_t row, bool is_last) {
    sum_band(piece, p_.conjugate, own_sums());
    add_carried();
    carry(0, !is_last);
    if (is_last) {
      finish_band(p_, matrix_, row, 1, sums_);
    }
  }

 private:
  using sum_type = sum_of<X>;
  using real = real_t<Weight>;
  static constexpr int parts = is_complex<X> ? 2 : 1;
  static constexpr int most_entries = 1024;

  void add_carried() {
    for (int64_t i = 0; carries_ && i < p_.width; ++i) {
      sums_[i] += carried_[i];
    }
  }

  void carry(int row, bool is_open) {
    carries_ = is_open;
    std::copy_n(sums_ + row * p_.width, carries_ ? p_.width : 0, carried_);
  }

  void finish_rows(const int64_t* numbers, int rows) {
    for (int first = 0, last = 1; first < rows; first = last++) {
      while (last < rows && numbers[last] == numbers[last - 1] + 1) {
        ++last;
      }
      finish_band(p_, matrix_, numbers[first], last - first, sums_ + first * p_.width);
    }
  }

  band_target<real> own_sums() {
    return {reinterpret_cast<real*>(sums_), parts * p_.width, static_cast<int>(parts * p_.width)};
  }

  /// Whether the result is a real multiple of the sums, row by row.
  [[nodiscard]] bool ends_directly() const {
    const panel_factors by = p_.factors();
    return !by.reads_addend() && by.alpha == without_imaginary_part(by.alpha) &&
           p_.steps.column == 1 && !p_.rounds;
  }

  [[nodiscard]] band_target<real> result_from(int64_t row) const {
    constexpr int64_t bytes = sizeof(sum_type);
    sum_type* const y = static_cast<sum_type*>(p_.y) + p_.steps(matrix_, row, 0);
    const auto row_bytes = static_cast<uint64_t>(p_.width * bytes);
    const auto alignment = smaller<uint64_t>(std::bit_floor(row_bytes), cache_line);
    const bool fills_lines = p_.steps.row == p_.width || row_bytes % cache_line == 0;
    return {reinterpret_cast<real*>(y), parts * p_.steps.row, static_cast<int>(parts * p_.width),
            bits_as<std::array<real, parts>>(p_.alpha.get())[0],
            p_.count * p_.rows * row_bytes > cached_bytes && fills_lines && row_bytes >= 16 &&
                (std::bit_cast<uint64_t>(y) | p_.steps.row * bytes) % alignment == 0};
  }

  void sum(band<Weight> rows, int base, const band_target<real>& to) {
    constexpr int64_t entries_a_look = 8192;
    if (unseen_ += rows.starts[rows.rows] - rows.starts[0]; unseen_ >= 0) {
      const int64_t first = rows.starts[0];
      scattered_ =
          looks_scattered(rows.columns + first, smaller<int64_t>(rows.end - first, most_entries),
                          p_.depth * p_.x.pitch);
      unseen_ = -entries_a_look;
    }
    rows.end = scattered_ ? rows.end : 0;
    rows.x = p_.x.of(matrix_) - base * p_.x.pitch;
    rows.pitch = p_.x.pitch;
    sum_band(rows, p_.conjugate, to);
  }

  const panel<X>& p_;
  int64_t matrix_;
  int most_rows_;
  int rows_ = 0;
  bool carries_ = false;
  bool scattered_ = false;
  /// Counts up to the next look at the columns.
  int64_t unseen_ = 0;
  int64_t numbers_[most_band_rows];
  int64_t starts_[most_band_rows + 2];
  int32_t columns_[most_entries];
  Weight values_[most_entries];
  sum_type carried_[panel_bytes / sizeof(sum_type)];
  alignas(cache_line) sum_type sums_[band_bytes / sizeof(sum_type)];
};

/// Runs body(multiplier, matrix, first, last) over `units` of each matrix, which has `entries`.
template <class A, class X, class Body>
void for_each_share(cpu_executor& ex, const panel<X>& p, int64_t units, int64_t entries,
                    const Body& body) {
  if (units == 0) {
    return;
  }
  const int64_t work = p.count * (entries + p.rows) * (1 + p.width / 8);
  for_each_chunk(ex, p.count * units, work, [&](int64_t first, int64_t last) {
    for (int64_t matrix = first / units; matrix * units < last; ++matrix) {
      band_multiplier<weight_of<A, X>, X> rows(p, matrix);
      body(rows, matrix, larger<int64_t>(first - matrix * units, 0),
           smaller(last - matrix * units, units));
      rows.finish();
    }
    hwy::FlushStream();
  });
}

}  // namespace stipple::detail
