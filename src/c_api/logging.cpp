#include "c_api/logging.hpp"

#include <atomic>
#include <cstdio>

#include "c_api/entry.hpp"

#ifdef STIPPLE_HAS_CUDA
#include <nvtx3/nvToolsExt.h>
#endif

namespace stipple::detail::c_api {
namespace {

std::atomic<bool> logs_failures = false;

/// Appends to the file that a variable names, or else to standard error. One write keeps the lines
/// of several threads or processes apart.
void write_line(const char* variable, std::string line) {
  line += '\n';
  const char* const path = std::getenv(variable);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      path == nullptr ? nullptr : std::fopen(path, "ae"), std::fclose);
  std::fwrite(line.data(), 1, line.size(), file ? file.get() : stderr);
}

std::string number_text(std::complex<double> number) {
  return number.imag() == 0 ? formatted("{}", number.real())
                            : formatted("({},{})", number.real(), number.imag());
}

/// By the routine's letter, or its compute type.
stipple_datatype scalar_type(const call& c) {
  const auto found =
      std::ranges::find(c.rules, &reader<stipple_datatype>::accepts, &rule::is_enumerator);
  return found == c.rules.end()
             ? c.type()
             : static_cast<stipple_datatype>(c.arguments[found - c.rules.begin()].word);
}

/// Nothing, if it takes a wait to read or its type is unknown.
std::optional<std::complex<double>> value_at(const call& c, int position) {
  const stipple_datatype type = scalar_type(c);
  const void* const address = c.arguments[position].pointer();
  const role kind = c.rules[position].role;
  if ((kind != role::coefficient && kind != role::optional_coefficient) || address == nullptr ||
      !c.has_host_scalars() || !is_value_type(type)) {
    return {};
  }
  return with_value(type,
                    [&]<class T> { return std::complex<double>(*static_cast<const T*>(address)); });
}

std::string argument_text(const call& c, int position) {
  const argument given = c.arguments[position];
  const role kind = c.rules[position].role;
  if (const auto number = kind == role::number ? given.number() : value_at(c, position)) {
    std::string text = number_text(*number);
    std::ranges::replace(text, ',', ' ');
    return text;
  }
  if (kind == role::text && given.word != 0) {
    return formatted("{:?}", static_cast<const char*>(given.pointer()));
  }
  return kind == role::handle || kind >= role::object ? formatted("{}", given.pointer())
                                                      : std::to_string(given.word);
}

}  // namespace

int layers_from_environment() {
  const char* const layers = std::getenv("STIPPLE_LAYER");
  return layers == nullptr ? 0 : static_cast<int>(std::strtol(layers, nullptr, 0));
}

void log_trace(const call& c) {
  std::string line = c.about.name;
  for (int i = 0; i < std::ssize(c.rules); ++i) {
    line += ',' + argument_text(c, i);
  }
  write_line("STIPPLE_LOG_TRACE_PATH", std::move(line));
}

void log_failure(const char* message) noexcept {
  if (logs_failures || (layers_from_environment() & stipple_layer_mode_log_debug) != 0) {
    try {
      write_line("STIPPLE_LOG_DEBUG_PATH", formatted("{:?}", message));
    } catch (const std::exception&) {
      std::fputs(message, stderr);
    }
  }
}

void write_bench_line(const call& c, std::string_view bench_case, const stored& a,
                      const operand* form) {
  const char letter = a.type == stipple_datatype_f64_c   ? 'z'
                      : a.type == stipple_datatype_f32_c ? 'c'
                      : a.type == stipple_datatype_f32_r ? 's'
                                                         : 'd';
  std::string line = formatted(
      "stipple-bench {} --matrices A.mtx --class small --device {} --type {} --index {} --base {}",
      bench_case, c.space() == memory::host ? "cpu" : "cuda", letter, a.wide_indices ? 64 : 32,
      a.base);
  if (a.block.rows > 0) {
    line += formatted(" --block {}x{}", a.block.rows, a.block.cols);
  }
  if (form != nullptr && form->transposed) {
    line += form->conjugated ? " --op c" : " --op t";
  }
  for (int i = 0; i < std::ssize(c.rules); ++i) {
    const std::string_view name = c.name_at(i);
    if (const auto number = name == "alpha" || name == "beta" ? value_at(c, i) : std::nullopt) {
      line += formatted(" --{}='{}'", name, number_text(*number));
    }
  }
  write_line("STIPPLE_LOG_BENCH_PATH", std::move(line));
}

#ifdef STIPPLE_HAS_CUDA
profiler_range::profiler_range(const char* name) noexcept { nvtxRangePushA(name); }
profiler_range::~profiler_range() { nvtxRangePop(); }
#else
profiler_range::profiler_range(const char* /*name*/) noexcept {}
profiler_range::~profiler_range() = default;
#endif

}  // namespace stipple::detail::c_api

void stipple_enable_debug() { stipple::detail::c_api::logs_failures = true; }
void stipple_disable_debug() { stipple::detail::c_api::logs_failures = false; }
int stipple_state_debug() { return stipple::detail::c_api::logs_failures ? 1 : 0; }
