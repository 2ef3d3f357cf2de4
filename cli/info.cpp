
#include <cmath>
#include <format>
#include <nlohmann/json.hpp>
#include <print>
#include <stipple/optimize.hpp>

#include "device.hpp"
#include "input.hpp"
#include "report.hpp"

namespace stipple::cli {
namespace {

struct row_lengths {
  std::int64_t shortest = 0;
  std::int64_t longest = 0;
  double mean = 0;
  double deviation = 0;
  std::int64_t empty = 0;
};

struct stored_size {
  std::string name;
  /// Absent for a format that cannot hold the matrix.
  std::optional<std::size_t> bytes;
  /// The share of its values that are no entries. Absent for the optimized matrix too.
  std::optional<double> padding;
};

struct matrix_facts {
  std::int64_t nnz = 0;
  int index_bits = 0;
  row_lengths lengths;
  std::vector<stored_size> sizes;
  std::vector<std::string> advice;
};

template <class I>
row_lengths measure_rows(const I* offsets, std::int64_t rows) {
  if (rows == 0) {
    return {};
  }
  row_lengths lengths{.shortest = offsets[rows],
                      .mean = static_cast<double>(offsets[rows]) / static_cast<double>(rows)};
  double squares = 0;
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::int64_t length = offsets[row + 1] - offsets[row];
    lengths.shortest = std::min(lengths.shortest, length);
    lengths.longest = std::max(lengths.longest, length);
    lengths.empty += length == 0 ? 1 : 0;
    squares += std::pow(static_cast<double>(length) - lengths.mean, 2);
  }
  lengths.deviation = std::sqrt(squares / static_cast<double>(rows));
  return lengths;
}

std::string advice_on_ell(const row_lengths& lengths) {
  constexpr double little_padding = 1.25;
  const double slots_per_entry = static_cast<double>(lengths.longest) / lengths.mean;
  return std::format("{}: ell takes {:.2f} slots for each entry",
                     slots_per_entry <= little_padding ? "The rows are even enough for ell"
                                                       : "The rows are too uneven for ell",
                     slots_per_entry);
}

bool is_too_large(const error& refusal) {
  constexpr std::array too_large{errc::overflow, errc::over_limit, errc::out_of_memory};
  return std::ranges::count(too_large, refusal.code()) > 0;
}

/// Its size depends on the values, so the only way to know it is to pack the matrix.
template <class T, class I>
void try_optimizing(context& ctx, const csr_view<T, I>& a, matrix_facts& facts) {
  const progress_line line("packing");
  try {
    const std::size_t bytes = optimize(ctx, a).bytes();
    facts.sizes.front().bytes = bytes;
    const double share = static_cast<double>(bytes) / static_cast<double>(csr_bytes(a));
    constexpr std::int64_t few_entries = 1000;
    facts.advice.push_back(
        a.nnz < few_entries
            ? "Use csr, since the matrix is too small to gain from optimized"
            : std::format(
                  "Use csr for a few products, and optimized, at {:.2f} times its bytes, for many",
                  share));
  } catch (const error& refusal) {
    if (!is_too_large(refusal)) {
      throw;
    }
    facts.advice.push_back(std::format("Use csr, since optimizing fails: {}", refusal.what()));
  }
}

template <class T, class I>
stored_size count_size(context& ctx, const csr_view<T, I>& a, const storage_choice& storage) {
  try {
    const auto counted = storage.count(ctx, a, SIZE_MAX);
    const auto slots = static_cast<double>(counted.lengths().values);
    return {storage.name, bytes_of(counted.header(), sizeof(T)),
            slots == 0 ? 0 : 1 - static_cast<double>(a.nnz) / slots};
  } catch (const error& refusal) {
    if (!is_too_large(refusal)) {
      throw;
    }
    return {storage.name};
  }
}

template <class T, class I>
void measure_sizes(context& ctx, const csr_view<T, I>& a, matrix_facts& facts) {
  facts.sizes = {{storage_choice{}.name}};
  try_optimizing(ctx, a, facts);
  const progress_line line("counting");
  for (const std::string& name : storage_names()) {
    for (const auto& word :
         name == "bsr" ? std::vector<std::string>{"bsr:2", "bsr:3", "bsr:4"} : std::vector{name}) {
      if (const storage_choice storage = *storage_named(word); storage.format) {
        facts.sizes.push_back(count_size(ctx, a, storage));
      }
    }
  }
}

template <class T, class I>
matrix_facts examine(context& ctx, const csr_view<T, I>& a) {
  matrix_facts facts{a.nnz, 8 * sizeof(I), measure_rows(a.offsets, a.rows)};
  with_matrix_in(ctx, a, [&](const auto& view) { measure_sizes(ctx, view, facts); });
  if (a.nnz > 0) {
    facts.advice.push_back(advice_on_ell(facts.lengths));
  }
  if (facts.lengths.empty > a.rows / 2) {
    facts.advice.emplace_back("Most rows are empty, and coo spends no bytes on them");
  }
  return facts;
}

void print_text(const std::string& name, const file_header& header, const matrix_facts& facts,
                const context& ctx) {
  const row_lengths& lengths = facts.lengths;
  std::vector<report_line> lines{
      {"file", describe_file(name, header)},
      {"rows", std::to_string(header.rows)},
      {"cols", std::to_string(header.cols)},
      {"nnz", std::format("{} ({} listed in the file)", facts.nnz, header.entries)},
      {"row lengths",
       std::format("{} to {}, mean {:.1f}, deviation {:.1f}, {} empty", lengths.shortest,
                   lengths.longest, lengths.mean, lengths.deviation, lengths.empty)},
      {"indices", std::format("{} bits", facts.index_bits)}};
  for (const auto& [storage, bytes, padding] : facts.sizes) {
    std::string size = bytes ? describe_bytes(static_cast<double>(*bytes)) : "too large";
    if (padding > 0) {
      size = std::format("{:<10}{:.1f}% padding", size, std::floor(1000 * *padding) / 10);
    }
    lines.push_back({storage == facts.sizes.front().name ? "bytes" : "",
                     std::format("{:<17}{}", storage, size)});
  }
  for (const std::string& sentence : facts.advice) {
    lines.push_back({&sentence == facts.advice.data() ? "advice" : "", sentence + "."});
  }
  lines.push_back({"device", describe_device(ctx)});
  print_report(std::move(lines));
}

void print_json(const std::string& name, const file_header& header, const matrix_facts& facts,
                const context& ctx) {
  using json = nlohmann::ordered_json;
  json bytes;
  json padding;
  for (const stored_size& size : facts.sizes) {
    bytes[size.name] = size.bytes ? json(*size.bytes) : json();
    padding[size.name] = size.padding ? json(*size.padding) : json();
  }
  const json report{{"file", name},
                    {"layout", name_of(header.layout)},
                    {"field", name_of(header.field)},
                    {"symmetry", name_of(header.symmetry)},
                    {"rows", header.rows},
                    {"cols", header.cols},
                    {"nnz", facts.nnz},
                    {"listed", header.entries},
                    {"row_lengths",
                     {{"min", facts.lengths.shortest},
                      {"max", facts.lengths.longest},
                      {"mean", facts.lengths.mean},
                      {"deviation", facts.lengths.deviation},
                      {"empty", facts.lengths.empty}}},
                    {"index_bits", facts.index_bits},
                    {"bytes", bytes},
                    {"padding", padding},
                    {"advice", facts.advice},
                    {"device", device_name(ctx)},
                    {"hardware", ctx.hardware()}};
  // A file's name need not be UTF-8.
  std::println("{}", report.dump(-1, ' ', false, json::error_handler_t::replace));
}

}  // namespace

void run(const info_arguments& arguments, device_choice device) {
  context ctx = open_context(device);
  context host = context::cpu();
  matrix_file file(arguments.matrix);
  const file_header header = file.header();
  const auto examine_here = [&](const auto& a) { return examine(ctx, a); };
  const matrix_facts facts =
      natural_type(header) == value_type::z
          ? with_matrix_from<std::complex<double>>(host, std::move(file), 0, examine_here)
          : with_matrix_from<double>(host, std::move(file), 0, examine_here);
  (arguments.json ? print_json : print_text)(arguments.matrix, header, facts, ctx);
}

}  // namespace stipple::cli
