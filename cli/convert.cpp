#include "device.hpp"
#include "progress.hpp"
#include "report.hpp"

namespace stipple::cli {

void run(const convert_arguments& arguments, device_choice device) {
  context ctx = open_context_for_text(device);
  matrix_file file(arguments.input);
  const file_header header = file.header();
  write_with_progress("converting", [&](const write_options& options) {
    convert_file(ctx, std::move(file), arguments.output, options);
  });
  print_report({{"file", describe_file(arguments.input, header)},
                {"matrix", describe_shape(header.rows, header.cols, header.entries) + " listed"},
                {"device", describe_device(ctx)}},
               arguments.output);
}

}  // namespace stipple::cli
