// Each family through the C interface, beside the same work through C++.
#include <format>
#include <numeric>

#include "c/operands.hpp"
#include "machine/timing.hpp"

namespace stipple::bench {
namespace {

csr_matrix<double> with_dominant_diagonal(context& ctx, const csr_matrix<double>& source) {
  const std::int64_t n = std::min(source.rows(), source.cols());
  const auto square = extract_window(ctx, source, {0, n}, {0, n});
  std::vector<int> ramp(n + 1);
  std::ranges::iota(ramp, 0);
  const std::vector<double> weights(n, 1 + one_norm(ctx, square) + infinity_norm(ctx, square));
  const csr_matrix<double> diagonal(ctx, {n, n, n, ramp.data(), ramp.data(), weights.data()});
  return add(ctx, square, diagonal);
}

void time_twins(const workbench& bench, const csr_matrix<double>& source, const c_case& chosen,
                row& result) {
  c_operands operands(bench.device.ctx(), source);
  const twin_calls calls = chosen.prepare(operands);
  const auto results_of = [&](const call& work) {
    operands.reset_results();
    work();
    check(stipple_synchronize(operands.handle));
    return operands.results();
  };
  if (results_of(calls.through_c) != results_of(calls.through_cpp)) {
    throw std::runtime_error("the two interfaces give different results");
  }
  // The difference is far less than a machine's drift, so the two take turns.
  constexpr int turns = 5;
  const double milliseconds = bench.milliseconds_on(bench.device) / turns;
  double through_c = INFINITY;
  double through_cpp = INFINITY;
  for (int turn = 0; turn < turns; ++turn) {
    through_c = std::min(through_c, median_us(bench.device, calls.through_c, milliseconds));
    through_cpp = std::min(through_cpp, median_us(bench.device, calls.through_cpp, milliseconds));
  }
  result.type = 'd';
  result.nnz = operands.nnz;
  result.peer = "C++";
  result.figures = {
      {"us", through_c}, {"peer_us", through_cpp}, {"extra_us", through_c - through_cpp}};
  result.notes = {std::format("{:+.2f} us", through_c - through_cpp)};
}

std::vector<c_case> all_cases() {
  std::vector all(std::from_range, computing_cases());
  all.append_range(converting_cases());
  return all;
}

void run_twins(const workbench& bench, std::span<const std::string> names) {
  const host_matrix& given = bench.matrix;
  context& ctx = bench.device.ctx();
  // Without a matrix, one so small that only the calls themselves take time.
  const csr_matrix<double> source =
      given.rows == 0
          ? generate<double>(ctx, "poisson7", 2)
          : csr_matrix<double>(ctx, {given.rows, given.cols, given.nnz(), given.offsets.data(),
                                     given.columns.data(), given.real.data()});
  const std::vector<c_case> cases = all_cases();
  for (const std::string& name : names) {
    const c_case chosen = *std::ranges::find(cases, name.substr(name.find('/') + 1), &c_case::name);
    bench.run_case(name, [&](row& result) { time_twins(bench, source, chosen, result); });
  }
}

std::vector<std::string> names_under(const std::string& prefix) {
  return {std::from_range, all_cases() | std::views::transform([&](const c_case& each) {
                             return prefix + each.name;
                           })};
}

}  // namespace

void check(stipple_status status) {
  if (status != stipple_status_success) {
    throw std::runtime_error(stipple_get_last_error());
  }
}

c_operands::c_operands(context& context, const csr_matrix<double>& source)
    : ctx(context),
      matrix(with_dominant_diagonal(ctx, source)),
      a(matrix.view()),
      n(static_cast<int>(a.rows)),
      nnz(static_cast<int>(a.nnz)),
      handle(make(ctx.space() == memory::host ? stipple_create_host_handle : stipple_create_handle,
                  stipple_destroy_handle)),
      descr(make(stipple_create_mat_descr, stipple_destroy_mat_descr)),
      info(make(stipple_create_mat_info, stipple_destroy_mat_info)) {
  check(stipple_set_stream(handle, static_cast<stipple_stream>(ctx.stream())));
}

vector_view<double> c_operands::input(std::int64_t size) {
  return keep(vector<double>(ctx, size, 0.5)).view();
}

vector_view<double> c_operands::result(std::int64_t size) {
  return results_.emplace_back(input(size));
}

vector_view<int> c_operands::result_indices(std::int64_t size) {
  return result_indices_.emplace_back(keep(vector<int>(ctx, size)).view());
}

void c_operands::reset_results() {
  for (const auto each : results_) {
    fill(ctx, 0.25, each);
  }
  for (const auto each : result_indices_) {
    copy(ctx, std::vector<int>(each.size), each);
  }
}

std::pair<std::vector<double>, std::vector<int>> c_operands::results() {
  std::pair<std::vector<double>, std::vector<int>> found;
  for (const auto each : results_) {
    found.first.append_range(to_host(ctx, each));
  }
  for (const auto each : result_indices_) {
    found.second.append_range(to_host(ctx, each));
  }
  return found;
}

stipple_dnvec_descr c_operands::descr_of(vector_view<double> vector) {
  return make(stipple_create_dnvec_descr, stipple_destroy_dnvec_descr, vector.size, vector.data,
              stipple_datatype_f64_r);
}

stipple_spmat_descr c_operands::descr_of_matrix() {
  return make(stipple_create_csr_descr, stipple_destroy_spmat_descr, n, n, nnz,
              const_cast<int*>(a.offsets), const_cast<int*>(a.columns), matrix.values().data,
              stipple_indextype_i32, stipple_indextype_i32, stipple_index_base_zero,
              stipple_datatype_f64_r);
}

family c_interface_family() { return {names_under("c/"), run_twins, true}; }

family c_overhead_family() {
  std::vector<std::string> names = names_under("c-overhead/");
  // C++ has no call that does the same work.
  std::erase(names, "c-overhead/check_matrix");
  return {.cases = names, .run = run_twins, .own_members = {{"eight-rows", "small"}}};
}

}  // namespace stipple::bench
