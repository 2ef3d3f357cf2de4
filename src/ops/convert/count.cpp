// The first half of a conversion: choosing its route and finding the result's sizes.
#include <functional>

#include "exec/dispatch.hpp"
#include "ops/checks.hpp"
#include "ops/convert/job.hpp"
#include "ops/validate.hpp"
#include "portable/rows/ascent.hpp"

namespace stipple::detail {
namespace {

template <class... Format>
bool is_any(const pattern& a) {
  return (std::holds_alternative<Format>(a) || ...);
}

/// The target as it would be without entries.
any_pattern empty_target(const any_pattern& a, const conversion_request& request,
                         int64_t pitch_step) {
  const auto& [kind, options, least_width, least_pitch, ascends, needs_offsets] = request;
  check_enumerator("repeats", options.repeats, repeats::refuse);
  check_enumerator("zeros", options.zeros, zeros::drop);
  if (options.order != order::by_row && kind.format != format::dense &&
      kind.format != format::blocked_ell) {
    fail(errc::invalid_argument,
         "order is for dense and blocked ELL, not {}; blocks have block.order",
         name_of(kind.format));
  }
  block_shape block = options.block;
  if (block.rows == 0 && block.cols == 0) {
    block = {a.block.rows, a.block.cols,
             block.order == order::by_row ? a.block.order : block.order};
  }
  const int64_t pitch = least_pitch >= a.rows ? least_pitch : round_up(a.rows, pitch_step);
  return {.format = kind.format,
          .wide_indices = kind.wide_indices,
          .wide_offsets = kind.wide_offsets,
          .rows = a.rows,
          .cols = a.cols,
          .pitch = kind.format == format::pitched_ell ? pitch : 0,
          .slice_rows = options.slice_rows,
          .block = block,
          .order = options.order,
          .base = options.base.value_or(a.base),
          .space = a.space,
          .structure = options.whole ? structure::general : a.structure,
          .sorted = kind.format == format::coo || kind.format == format::interleaved_coo};
}

void check_index_range(const any_pattern& target, const pattern& shape) {
  const auto* const blocks = std::get_if<block_pattern>(&shape);
  const layout& sizes = layout_of(shape);
  const bool names_rows = is_any<coo_pattern, hybrid_pattern, diagonal_pattern>(shape);
  const int64_t most =
      blocks != nullptr ? blocks->block_cols() : larger(sizes.cols, names_rows ? sizes.rows : 0);
  if (!target.wide_indices && !is_any<dense_pattern>(shape) &&
      most - 1 + target.base > narrow_max) {
    fail(errc::overflow, "a {} x {} matrix does not fit in {} with 32-bit indices; use 64-bit ones",
         target.rows, target.cols, name_of(target.format));
  }
}

void check_padding(const conversion_job& job, int64_t entries, std::size_t limit) {
  constexpr int64_t most_slots_per_entry = 20;
  const int64_t slots = lengths_of(job.target).values;
  const std::size_t bytes = bytes_of(job.target, job.value_bytes);
  if (slots > larger(most_slots_per_entry * entries, layout_of(job.source).stored) &&
      bytes > limit) {
    fail(errc::over_limit,
         "{} would pad {} entries to {} slots and take {} bytes; the padding limit is {} bytes",
         name_of(job.target.format), entries, slots, bytes, limit);
  }
}

/// The compressed indices of a source, if its route depends on their order.
std::optional<csr_pattern> indices_to_order(const pattern& source, format target) {
  if (const auto* const blocks = std::get_if<block_pattern>(&source);
      blocks != nullptr && blocks->compressed) {
    return pattern_of_blocks(*blocks);
  }
  const auto* const csr = std::get_if<csr_pattern>(&source);
  if (csr != nullptr && target == (csr->by_columns ? format::bsc : format::bsr)) {
    return *csr;
  }
  return {};
}

template <class Executor>
class counter {
 public:
  counter(context& ctx, Executor& ex, conversion_job& job, const conversion_request& request)
      : ctx_(ctx),
        ex_(ex),
        job_(job),
        request_(request),
        shape_(resolve(job.target)),
        flips_(source().by_columns != layout_of(shape_).by_columns),
        expands_(request.options.whole && source().structure != structure::general) {}

  /// `some` lists the entries to convert, and is empty if that is all of them. If they are known to
  /// be ordered, each row's columns ascend strictly.
  void count(const std::function<row_order()>& some, bool is_ordered) {
    check_index_range(job_.target, shape_);
    if (some || !count_directly()) {
      list_rows(some, is_ordered);
      std::visit([&](const auto& target) { outline(target, job_.rows.pattern); }, shape_);
    }
    check_padding(job_, job_.route == route::rows ? job_.rows.pattern.stored : source().stored,
                  request_.options.padding_limit);
  }

 private:
  [[nodiscard]] const layout& source() const { return layout_of(job_.source); }
  [[nodiscard]] bool keeps_repeats() const {
    return request_.options.repeats == repeats::keep &&
           !is_any<block_pattern, diagonal_pattern, dense_pattern>(shape_);
  }

  bool source_ascends(const csr_pattern& indices) {
    return request_.ascends ? *request_.ascends : columns_ascend(ex_, indices, true);
  }

  /// Routes that list no entries.
  bool count_directly() {
    if (flips_ || expands_ || source().stored == 0) {
      return false;
    }
    const auto* const ell = std::get_if<ell_pattern>(&job_.source);
    if (ell != nullptr && !ell->sliced && is_any<csr_pattern>(shape_) && keeps_repeats()) {
      job_.route = route::slots;
      job_.outline = outline_rows(ex_, *ell);
      job_.target.nnz = job_.outline.count;
      return true;
    }
    const auto* const blocks = std::get_if<block_pattern>(&job_.source);
    if (blocks != nullptr && blocks->compressed && is_any<block_pattern, csr_pattern>(shape_) &&
        source_ascends(pattern_of_blocks(*blocks))) {
      job_.route = route::blocks;
      if (const auto* const target = std::get_if<block_pattern>(&shape_)) {
        outline_blocks(*target, *blocks);
      } else if (!request_.needs_offsets && blocks->rows % blocks->height == 0 &&
                 blocks->cols % blocks->breadth == 0) {
        job_.target.nnz = blocks->stored;
      } else {
        job_.outline = outline_rows(ex_, *blocks);
        job_.target.nnz = job_.outline.count;
      }
      return true;
    }
    return false;
  }

  void list_rows(const std::function<row_order()>& some, bool is_ordered) {
    row_order& rows = job_.rows;
    const structure kind = expands_ ? source().structure : structure::general;
    const auto* const coo = std::get_if<coo_pattern>(&job_.source);
    if (coo != nullptr && !coo->sorted && !some) {
      coo_pattern entries = *coo;
      entries.structure = kind;
      rows = order_rows(ex_, entries, flips_);
    } else if (const auto* const blocks = std::get_if<block_pattern>(&job_.source);
               blocks != nullptr && blocks->height * blocks->breadth > 1 && flips_ && !expands_ &&
               !some) {
      rows = order_rows(ex_, as_columns(ex_, *blocks), kind, false);
    } else {
      rows = some ? some() : as_rows(ex_, job_.source);
      const auto* const ell = std::get_if<ell_pattern>(&shape_);
      if (flips_ && !expands_ && keeps_repeats() && is_any<csr_pattern>(shape_)) {
        job_.route = route::transposed_rows;
      } else if (!flips_ && !expands_ && !keeps_repeats() &&
                 (is_ordered || (some || !is_any<csr_pattern>(job_.source)
                                     ? columns_ascend(ex_, rows.pattern, true)
                                     : source_ascends(rows.pattern)))) {
        return;
      } else if (flips_ || expands_ || !keeps_repeats() || coo != nullptr ||
                 (ell != nullptr && ell->counted)) {
        rows = order_rows(ex_, std::move(rows), kind, flips_);
      }
    }
    if (is_ordered) {
      return;
    }
    if (request_.options.repeats == repeats::refuse) {
      refuse_repeats(rows.pattern);
    } else if (!keeps_repeats()) {
      rows = merge_repeats(ex_, std::move(rows), request_.options.repeats != repeats::overwrite);
    }
  }

  void refuse_repeats(const csr_pattern& rows) {
    if (const int64_t at = first_repeat(ex_, rows); at < rows.stored) {
      layout named = layout_of(shape_);
      named.base = source().base;
      fail(errc::invalid_matrix, "{} has more than one entry",
           name_of_place(named, row_holding(ctx_, rows, at),
                         ex_.read(rows.columns, at) - rows.base));
    }
  }

  void outline(const layout& /*target*/, const csr_pattern& rows) { job_.target.nnz = rows.stored; }

  void outline(const ell_pattern& target, const csr_pattern& rows) {
    if (target.sliced) {
      job_.outline = outline_slices(ex_, rows, target.pitch);
      job_.target.slots = job_.outline.count;
      return;
    }
    choose_width(longest_row(ex_, rows));
  }

  void choose_width(int64_t longest) {
    job_.target.width = request_.options.width.value_or(larger(longest, request_.least_width));
    if (check_size("width", job_.target.width) < longest) {
      fail(errc::invalid_argument, "width is {}, and the longest row has {} entries",
           job_.target.width, longest);
    }
  }

  void outline(const hybrid_pattern& /*target*/, const csr_pattern& rows) {
    job_.target.width = check_size("width", request_.options.width.value_or(ceil_div(
                                                rows.stored, larger<int64_t>(rows.rows, 1))));
    job_.outline = outline_overflow(ex_, rows, job_.target.width);
    job_.target.overflow = job_.outline.count;
  }

  void outline(const block_pattern& target, const csr_pattern& rows) {
    outline_blocks(target, as_blocks(rows));
  }

  void outline_blocks(const block_pattern& target, const block_pattern& from) {
    job_.outline = unite_blocks(ex_, from, target.height, target.breadth);
    if (target.compressed) {
      job_.target.blocks = job_.outline.count;
    } else {
      choose_width(
          longest_row(ex_, csr_pattern{{job_.outline.groups}, job_.outline.offsets.array()}));
    }
  }

  void outline(const diagonal_pattern& target, const csr_pattern& rows) {
    job_.outline = unite_diagonals(ex_, rows, target.slice_rows);
    job_.target.diagonal_count = job_.outline.count;
  }

  context& ctx_;
  Executor& ex_;
  conversion_job& job_;
  const conversion_request& request_;
  /// The target's format and sizes, without entries.
  pattern shape_;
  /// Whether one side is stored by rows and the other by columns.
  bool flips_;
  bool expands_;
};

}  // namespace

template <value T>
conversion_job count_job(context& ctx, const any_view<T>& a, const pattern& source,
                         const conversion_request& request, std::optional<chosen_entries> chosen) {
  constexpr int64_t psblas_pitch_step = std::is_same_v<T, double> ? 16 : 32;
  const zeros policy = request.options.zeros;
  any_pattern shape = a;
  if (chosen) {
    const layout& rows = chosen->rows.pattern;
    shape.rows = layout_of(source).by_columns ? rows.cols : rows.rows;
    shape.cols = layout_of(source).by_columns ? rows.rows : rows.cols;
    shape.structure = chosen->structure;
  }
  conversion_job job{
      .device = ctx.state().device,
      .source = source,
      .source_arrays = check_header(a, a.values, sizeof(T)),
      .value_bytes = sizeof(T),
      .drops_zeros = policy == zeros::drop || (policy == zeros::automatic &&
                                               is_any<diagonal_pattern, dense_pattern>(source) &&
                                               request.format.format != a.format),
      .target = empty_target(shape, request, psblas_pitch_step)};
  dispatch(ctx, [&](auto& ex) {
    std::function<row_order()> some;
    if (chosen || job.drops_zeros) {
      some = [&] {
        return chosen ? std::move(chosen->rows)
                      : as_rows_without_zeros(ex, source, native(a.values));
      };
    }
    counter(ctx, ex, job, request).count(some, !chosen && is_any<dense_pattern>(source));
  });
  return job;
}

template <value T>
conversion_job count_job(context& ctx, const any_view<T>& a, conversion_request request) {
  check_header(a, a.values, 1);
  check_space(ctx, "the matrix", a.space);
  const pattern source = resolve(a);
  request.needs_offsets = false;
  // One pass and one wait settle both questions, unless the source fails either.
  if (const auto indices = indices_to_order(source, request.format.format);
      indices && indices->stored > 0) {
    request.ascends = dispatch(ctx, [&](auto& ex) { return is_valid_and_ascends(ex, *indices); });
  }
  return count_job(ctx, a, request.ascends == true ? source : validated(ctx, a, a.values), request);
}

#define INSTANTIATE(T)                                                                 \
  template conversion_job count_job(context&, const any_view<T>&, conversion_request); \
  template conversion_job count_job(context&, const any_view<T>&, const pattern&,      \
                                    const conversion_request&, std::optional<chosen_entries>);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
