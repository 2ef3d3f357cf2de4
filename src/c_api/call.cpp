#include "c_api/call.hpp"

#include <ranges>

#include "c_api/for_mpi.hpp"
#include "c_api/logging.hpp"
#include "c_api/objects.hpp"

namespace stipple::detail::c_api {
namespace {

thread_local std::array<char, 1024> last_error{};

stipple_status status_for(complaint kind) {
  constexpr std::array<stipple_status, std::to_underlying(complaint::none)> statuses{
      stipple_status_invalid_handle,
      stipple_status_invalid_value,
      stipple_status_invalid_size,
      stipple_status_invalid_pointer,
      stipple_status_invalid_size,
      stipple_status_invalid_value,
      stipple_status_type_mismatch,
      stipple_status_not_implemented,
      stipple_status_requires_sorted_storage,
      stipple_status_invalid_pointer};
  return statuses[std::to_underlying(kind)];
}

stipple_status status_for(errc code) {
  switch (code) {
    case errc::shape_mismatch:
    case errc::overflow:
    case errc::over_limit:
      return stipple_status_invalid_size;
    case errc::out_of_memory:
      return stipple_status_memory_error;
    case errc::no_device:
      return stipple_status_arch_mismatch;
    case errc::device_fault:
      return stipple_status_internal_error;
    case errc::bad_pivot:
      return stipple_status_zero_pivot;
    default:
      return stipple_status_invalid_value;
  }
}

stipple_status report(const char* routine, stipple_status status, const char* cause) noexcept {
  std::snprintf(last_error.data(), last_error.size(), "%s: %s", routine, cause);
  log_failure(last_error.data());
  return status;
}

stipple_status status_after(const char* routine, const auto& body) noexcept {
  const profiler_range range(routine);
  try {
    body();
    return stipple_status_success;
  } catch (const failure& fault) {
    return report(routine, fault.status, fault.what());
  } catch (const error& fault) {
    return report(routine, status_for(fault.code()), fault.what());
  } catch (const std::bad_alloc&) {
    return report(routine, stipple_status_memory_error, "the host's memory is exhausted");
  } catch (const std::exception& fault) {
    return report(routine, stipple_status_thrown_exception, fault.what());
  }
}

void check_and_run(call& c, void (*body)(call&)) {
  const bool has_handle = c.rules.front().role == role::handle && c.arguments[0].word != 0;
  if (has_handle && c.handle().logs(stipple_layer_mode_log_trace)) [[unlikely]] {
    log_trace(c);
  }
  c.check_rules();
  std::optional<memory_pool::call_scope> scope;
  if (has_handle) {
    scope.emplace(*c.handle().current().state().pool);
  }
  body(c);
  c.pass();
}

}  // namespace

void throw_failure(complaint kind, std::string_view message, std::format_args values) {
  throw failure(status_for(kind), formatted_from(message, values));
}

void checks::record(complaint kind, std::string_view message, std::format_args values) {
  if (kind < first_) {
    first_ = kind;
    message_ = formatted_from(message, values);
  }
}

void checks::complain_of_null(complaint kind, int position) {
  const bool is_inside = kind == complaint::array && arguments[position].word != 0;
  complain(kind, "{} {}", name_at(position), is_inside ? "has a null array" : "is null");
}

void checks::throw_first() const { throw failure(status_for(first_), message_); }

void checks::need_at_least(size given, int64_t least) {
  if (given < least) {
    complain(complaint::shape, "{} is {}; it must be at least {}", name_at(given.position),
             given.count, least);
  }
}

void checks::check_rules() {
  for (int i = 0; i < std::ssize(rules); ++i) {
    const int64_t word = arguments[i].word;
    switch (const role kind = rules[i].role) {
      case role::enumerator:
        if (!rules[i].is_enumerator(word)) {
          complain(complaint::enumerator, "{} is {}, which is none of its enumerators", name_at(i),
                   word);
        }
        break;
      case role::size:
      case role::positive_size:
        if (const int least = kind == role::size ? 0 : 1; word < least) {
          complain(complaint::size, "{} is {}; it must be at least {}", name_at(i), word, least);
        } else if (word > largest_size) {
          complain(complaint::size, "{} is {}; the limit is 2^56", name_at(i), word);
        }
        break;
      case role::handle:
      case role::object:
      case role::text:
      case role::coefficient:
        if (word == 0) {
          complain_of_null(kind == role::handle ? complaint::handle : complaint::object, i);
        }
        break;
      default:
        break;
    }
  }
  pass();
}

std::string_view checks::name_at(int position) const {
  auto names = std::views::split(std::string_view(about.argument_names), ',');
  return std::string_view(*std::ranges::next(names.begin(), position));
}

int checks::position_of(const void* object) const {
  for (int i = 0; i < std::ssize(rules); ++i) {
    if (rules[i].role >= role::object && arguments[i].pointer() == object) {
      return i;
    }
  }
  return -1;
}

memory call::space() const { return handle().current().space(); }

bool call::has_host_scalars() const { return handle().pointer_mode == stipple_pointer_mode_host; }

context& call::ready() const {
  pass();
  return handle().current();
}

stipple_status run_guarded(const routine& about, std::span<const rule> rules,
                           const argument* arguments, void (*body)(call&)) noexcept {
  call c(about, rules, arguments);
  return status_after(about.name, [&] { check_and_run(c, body); });
}

}  // namespace stipple::detail::c_api

stipple_status stipple::detail::for_mpi::guarded(const char* routine,
                                                 const std::function<void()>& body) noexcept {
  return c_api::status_after(routine, body);
}

const char* stipple_get_last_error() { return stipple::detail::c_api::last_error.data(); }
