#include <stipple/generate.hpp>

#include "device.hpp"
#include "progress.hpp"
#include "report.hpp"

namespace stipple::cli {

void run(const generate_arguments& arguments, device_choice device) {
  context ctx = open_context_for_text(device);
  const auto a = during("generating", [&] {
    return generate<double, std::int64_t>(ctx, arguments.kind, arguments.size);
  });
  write_with_progress("writing", [&](const write_options& options) {
    write_matrix(ctx, arguments.output, a, options);
  });
  print_report(
      {{"matrix", describe_shape(a.rows(), a.cols(), a.nnz())}, {"device", describe_device(ctx)}},
      arguments.output);
}

}  // namespace stipple::cli
