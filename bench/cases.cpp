#include "cases.hpp"

#include <algorithm>
#include <format>
#include <print>
#include <utility>

namespace stipple::bench {

const std::vector<family>& families() {
  static const std::vector<family> list{
      spmv_family(),
      transposed_spmv_family(),
      read_family(),
      conversion_family(),
      dense_product_family(),
      combination_family(),
      triangular_family(),
      ordering_family(),
      tridiagonal_family(),
      tridiagonal_columns_family(),
      pentadiagonal_family(),
      factor_family(),
      cg_family(),
      solve_family(),
      multigrid_family(),
      c_interface_family(),
      c_overhead_family(),
  };
  return list;
}

std::vector<std::string> select_cases(const family& group, std::span<const std::string> requests) {
  std::vector<std::string> selected;
  for (const auto& name : group.cases) {
    if (std::ranges::any_of(requests,
                            [&](const std::string& request) { return is_under(name, request); })) {
      selected.push_back(name);
    }
  }
  return selected;
}

bool is_case(const std::string& request) {
  return std::ranges::any_of(
      families(), [&](const family& group) { return !select_cases(group, {&request, 1}).empty(); });
}

void workbench::refuse_unless_fits(std::size_t bytes) const {
  if (bytes > device.memory_bytes() / 4) {
    throw error(errc::over_limit, std::format("{:.1f} GB is over a quarter of memory",
                                              static_cast<double>(bytes) / 1e9));
  }
}

std::int64_t workbench::copies_within(std::size_t bytes, std::int64_t entries) const {
  // Far past any cache, and still quick.
  constexpr std::size_t most_bytes_per_entry = 64;
  const std::size_t room =
      std::min(device.memory_bytes() / 4, most_bytes_per_entry * chosen.tiled_entries);
  const auto fitting = static_cast<std::int64_t>(room / (bytes + 1));
  const std::int64_t quick = (chosen.tiled_entries + entries) / (entries + 1);
  return std::clamp<std::int64_t>(std::min(fitting, quick), 1, matrix.copies);
}

void workbench::run_case(const std::string& name, const std::function<void(row&)>& fill) const {
  row result{.case_name = name,
             .matrix = member.name,
             .matrix_class = member.matrix_class,
             .device = device.device(),
             .hardware = device.ctx().hardware(),
             .type = chosen.type,
             .nnz = matrix.nnz()};
  try {
    fill(result);
  } catch (const std::exception& failure) {
    const auto* ours = dynamic_cast<const error*>(&failure);
    result.failed = ours == nullptr || ours->code() != errc::over_limit;
    result.figures.clear();
    result.peer.clear();
    result.notes = {std::format("{}: {}", result.failed ? "FAILED" : "refused", failure.what())};
  }
  output.add(std::move(result));
  // A fault that has broken the GPU ends the run here.
  device.ctx().synchronize();
}

namespace {

void run_member(const options& chosen, const suite_member& member, machine& device, machine& host,
                report& output) {
  host_matrix matrix;
  std::optional<std::int64_t> built_size;
  std::exception_ptr failure;
  const workbench bench{chosen, device, host, member, matrix, output};
  for (const auto& group : families()) {
    const auto selected = select_cases(group, chosen.cases);
    if (selected.empty() || !group.own_members.empty()) {
      continue;
    }
    const auto size = group.size_for != nullptr ? group.size_for(member, device)
                      : group.heavy             ? member.smaller_size
                                                : member.size;
    if (!size) {
      continue;
    }
    suite_member sized = member;
    sized.size = *size;
    if (std::exchange(built_size, sized.size) != sized.size) {
      matrix = {};
      failure = nullptr;
      try {
        matrix = build_matrix(sized, chosen, host.ctx(), device.memory_bytes());
      } catch (const std::exception&) {
        failure = std::current_exception();
      }
    }
    if (failure) {
      for (const auto& name : selected) {
        bench.run_case(name, [&](row& /*result*/) { std::rethrow_exception(failure); });
      }
    } else {
      group.run(bench, selected);
    }
  }
}

void run_own_members(const options& chosen, machine& device, machine& host, report& output) {
  const host_matrix none;
  for (const auto& group : families()) {
    const auto selected = select_cases(group, chosen.cases);
    for (const auto& member : group.own_members) {
      if (!selected.empty() && selects(chosen.classes, member.matrix_class) &&
          selects(chosen.only, member.name)) {
        group.run({chosen, device, host, member, none, output}, selected);
      }
    }
  }
  if (output.rows().empty()) {
    throw std::runtime_error("--only and --class leave the cases nothing to run on");
  }
}

bool needs_suite(const options& chosen) {
  return std::ranges::any_of(families(), [&](const family& group) {
    return group.own_members.empty() && !select_cases(group, chosen.cases).empty();
  });
}

std::size_t longest_name(const options& chosen) {
  std::size_t longest = 0;
  for (const auto& group : families()) {
    for (const auto& name : select_cases(group, chosen.cases)) {
      longest = std::max(longest, name.size());
    }
  }
  return longest;
}

}  // namespace

bool run_benchmark(const options& chosen) {
  const auto suite = needs_suite(chosen) ? list_suite(chosen) : std::vector<suite_member>{};
  const auto device = open_machine(chosen.device);
  const auto host = device->is_gpu() ? open_cpu() : nullptr;
  std::println("{}: {}, {} host threads, {:.0f} GB/s; type {}, {}-bit indices, base {}",
               device->device(), device->ctx().hardware(), device->ctx().threads(),
               device->bandwidth() / 1000, chosen.type, chosen.index_bits, chosen.base);

  report output(chosen, longest_name(chosen));
  std::exception_ptr failure;
  try {
    for (const auto& member : suite) {
      run_member(chosen, member, *device, host ? *host : *device, output);
    }
    run_own_members(chosen, *device, host ? *host : *device, output);
  } catch (const std::exception&) {
    failure = std::current_exception();  // what was measured until then is still worth its summary
  }
  print_means(output.rows());
  std::print("{}", targets_table(output.rows(), chosen.type));
  std::fflush(stdout);
  if (failure) {
    std::rethrow_exception(failure);
  }
  return std::ranges::none_of(output.rows(), &row::failed);
}

}  // namespace stipple::bench
