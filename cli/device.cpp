#include "device.hpp"

#include <format>

#include "ranks.hpp"
#include "report.hpp"

namespace stipple::cli {

context open_context(device_choice choice) {
  if (choice == device_choice::automatic) {
    return context::best();
  }
  return choice == device_choice::cuda ? context::cuda() : context::cpu();
}

context open_context_for_text(device_choice choice) {
  return open_context(choice == device_choice::automatic ? device_choice::cpu : choice);
}

const char* device_name(const context& ctx) { return ctx.space() == memory::host ? "cpu" : "cuda"; }

std::string describe_device(const context& ctx, const other_ranks* ranks) {
  if (ranks != nullptr) {
    return std::format("{} of {}", counted(ranks->count, "rank", "ranks"),
                       describe_device(*ranks->device));
  }
  const bool host = ctx.space() == memory::host;
  return std::format("{} ({}{})", device_name(ctx), ctx.hardware(),
                     host ? ", " + counted(ctx.threads(), "thread", "threads") : "");
}

}  // namespace stipple::cli
