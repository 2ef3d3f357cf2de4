#include "c/valid_call.hpp"

#include <fnmatch.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <ranges>

namespace {

constexpr auto f64 = stipple_datatype_f64_r;

const ints full_offsets{0, 4, 8, 12, 16};
const ints full_columns{0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3};
const ints full_rows{0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3};

template <class T>
std::vector<std::byte> bytes_in(const std::vector<T>& items) {
  return {std::from_range, std::as_bytes(std::span(items))};
}

std::vector<std::byte> encoded(char letter, const std::vector<double>& reals) {
  std::vector<double> parts;
  for (const double real : reals) {
    parts.push_back(real);
    parts.resize(parts.size() + (letter == 'c' || letter == 'z' ? 1 : 0));
  }
  return letter == 's' || letter == 'c' ? bytes_in(std::vector<float>(std::from_range, parts))
                                        : bytes_in(parts);
}

/// The letter of a parameter's own type, if it has one.
char letter_of(const parameter& p, char otherwise) {
  const bool is_complex = p.type.contains("complex");
  return p.type.contains("float")    ? (is_complex ? 'c' : 's')
         : p.type.contains("double") ? (is_complex ? 'z' : 'd')
                                     : otherwise;
}

/// By the type of the place that a new object goes to.
template <class Object>
std::function<void(void*)> destroyer(stipple_status (*destroy)(Object)) {
  return [=](void* object) { destroy(static_cast<Object>(object)); };
}

const std::map<std::string, std::function<void(void*)>> destroyers{
    {"*handle\\*", destroyer(stipple_destroy_handle)},
    {"*_mat_descr\\*", destroyer(stipple_destroy_mat_descr)},
    {"*mat_info\\*", destroyer(stipple_destroy_mat_info)},
    {"*color_info\\*", destroyer(stipple_destroy_color_info)},
    {"*hyb_mat\\*", destroyer(stipple_destroy_hyb_mat)},
    {"*spvec_descr\\*", destroyer(stipple_destroy_spvec_descr)},
    {"*spmat_descr\\*", destroyer(stipple_destroy_spmat_descr)},
    {"*dnvec_descr\\*", destroyer(stipple_destroy_dnvec_descr)},
    {"*dnmat_descr\\*", destroyer(stipple_destroy_dnmat_descr)},
    {"*sparse_descr\\*", destroyer(stipple_destroy_sparse_to_sparse_descr)},
    {"*extract_descr\\*", destroyer(stipple_destroy_extract_descr)},
    {"*assembler\\*", destroyer(stipple_destroy_assembler)},
    {"*solver\\*", destroyer(stipple_destroy_solver)}};

}  // namespace

bool matches(std::string_view text, std::string_view patterns) {
  return std::ranges::any_of(std::views::split(patterns, '|'), [&](auto pattern) {
    return fnmatch(std::string(std::from_range, pattern).c_str(), std::string(text).c_str(), 0) ==
           0;
  });
}

bool parameter::is_integer() const { return matches(type, "int|int64_t|size_t|stipple_int"); }
bool parameter::is_number() const { return matches(type, "float|double|*_complex"); }
bool parameter::is_pointer() const {
  return matches(type, "*\\*|*_handle|*_descr|*_info|*_hyb_mat|*_stream|*_assembler|*_solver");
}

valid_call::valid_call(const listed_routine& routine, stipple_handle shared)
    : routine_(routine), handle_(shared) {
  const std::string_view name = std::string_view(routine.name).substr(std::strlen("stipple_"));
  letter_ = name == routine.family ? 'd' : name.front();
  for (const auto declaration :
       std::views::split(std::string_view(routine.parameters), std::string_view(", "))) {
    const std::string_view text(declaration);
    const std::size_t space = text.rfind(' ');
    parameter p{std::string(text.substr(0, space)), std::string(text.substr(space + 1))};
    if (p.is_integer()) {
      p.set<std::int64_t>(integer_for(p));
    } else if (p.is_pointer()) {
      p.set(pointer_for(p));
    } else if (p.is_enumerator()) {
      p.set(enumerator_for(p));
    }
    parameters.push_back(p);
  }
}

valid_call::~valid_call() {
  for (const auto& clean_up : std::views::reverse(clean_ups_)) {
    clean_up();
  }
  stipple_set_pointer_mode(handle_, stipple_pointer_mode_host);
}

stipple_status valid_call::run(std::vector<parameter> arguments) {
  std::vector<void*> addresses;
  addresses.reserve(arguments.size());
  for (parameter& argument : arguments) {
    addresses.push_back(argument.bits.data());
  }
  return static_cast<stipple_status>(routine_.call(addresses.data()));
}

int valid_call::integer_for(const parameter& p) const {
  if (matches(p.name, "nnz|nnz_?")) {
    return std::string_view(routine_.parameters).contains("x_ind") || is("*spvec*") ? 4 : 16;
  }
  if (matches(p.name, "batch_count|count|enable_boost|option*")) {
    return 1;
  }
  if (is("assemble") && p.name.ends_with("block_dim")) {
    return 0;
  }
  return matches(p.name, "mb|nb|kb|*block_dim*|size_of_mask") ? 2 : 4;
}

int valid_call::enumerator_for(const parameter& p) const {
  const std::map<std::string, int> chosen{{"*operation", plain},
                                          {"*indextype", i32},
                                          {"*datatype", f64},
                                          {"*action", stipple_action_numeric},
                                          {"*_sp??*_stage", stipple_spmv_stage_compute},
                                          {"*check_spmat_stage|*sparse_stage|*extract_stage", 1}};
  int value = 0;
  for (const auto& [types, enumerator] : chosen) {
    value = matches(p.type, types) ? enumerator : value;
  }
  return is("extract") && p.name == "stage" ? stipple_extract_stage_analysis : value;
}

void* valid_call::on_host(const std::vector<std::byte>& contents) {
  const auto copy = std::make_shared<std::vector<std::byte>>(contents);
  copy->resize(contents.size() + 256);
  clean_ups_.emplace_back([copy] {});
  return copy->data();
}

void* valid_call::in_handle(const std::vector<std::byte>& contents) {
  void* block = nullptr;
  std::array<std::byte, 256> padded{};
  std::ranges::copy(contents, padded.begin());
  must(stipple_malloc(handle_, &block, padded.size()));
  must(stipple_upload(handle_, block, padded.data(), padded.size()));
  clean_ups_.emplace_back([handle = handle_, block] { stipple_free(handle, block); });
  return block;
}

void* valid_call::indices(const ints& items) {
  return is("insert*") ? on_host(bytes_in(items)) : in_handle(bytes_in(items));
}

void* valid_call::values() {
  // The diagonal dominates, and the second element alone is the smallest.
  const auto contents = encoded(letter_, {30, 1, 2, 3, 2, 30, 2, 3, 2, 2, 30, 3, 3, 3, 3, 30});
  return is("insert*") ? on_host(contents) : in_handle(contents);
}

stipple_assembler valid_call::filled_assembler() {
  const std::vector<double> ones(16, 1);
  must(stipple_create_assembler(handle_, &assembler_, 4, 4, 0, zero_based, f64));
  must(stipple_insert(handle_, assembler_, 16, full_rows.data(), full_columns.data(), ones.data(),
                      i32, stipple_pointer_mode_host));
  if (!is("destroy_*")) {
    clean_ups_.emplace_back([made = assembler_] { stipple_destroy_assembler(made); });
  }
  return assembler_;
}

stipple_spmat_descr valid_call::sparse_matrix() {
  const auto destroy = stipple_destroy_spmat_descr;
  const auto by_row = stipple_direction_row;
  if (is("refill")) {
    stipple_spmat_descr made = nullptr;
    must(stipple_assemble(handle_, assembler_, "csr", 0, 0, stipple_repeats_add, i32, &made));
    clean_ups_.emplace_back([=] { destroy(made); });
    return made;
  }
  if (is("*coo_aos_*")) {
    return object(stipple_create_coo_aos_descr, destroy, 4, 4, 8, indices(full_rows), values(), i32,
                  zero_based, f64);
  }
  if (is("*coo_*")) {
    return object(stipple_create_coo_descr, destroy, 4, 4, 16, indices(full_rows),
                  indices(full_columns), values(), i32, zero_based, f64);
  }
  if (is("*bsr_*")) {
    return object(stipple_create_bsr_descr, destroy, 2, 2, 4, by_row, 2, indices({0, 2, 4}),
                  indices({0, 1, 0, 1}), values(), i32, i32, zero_based, f64);
  }
  if (is("*bell_*")) {
    return object(stipple_create_bell_descr, destroy, 4, 4, by_row, 2, 4, indices({0, 0, 1, 1}),
                  values(), i32, zero_based, f64);
  }
  if (is("*ell_*")) {
    return object(stipple_create_ell_descr, destroy, 4, 4, indices(full_rows), values(), 4, i32,
                  zero_based, f64);
  }
  return object(is("*csc_*") ? stipple_create_csc_descr : stipple_create_csr_descr, destroy, 4, 4,
                16, indices(full_offsets), indices(full_columns), values(), i32, i32, zero_based,
                f64);
}

void* valid_call::object_for(const parameter& p) {
  // Only the routine's own argument is left for it to destroy.
  const auto helper_matrix = [&] {
    auto* const matrix = sparse_matrix();
    if (is("destroy_*")) {
      clean_ups_.emplace_back([=] { stipple_destroy_spmat_descr(matrix); });
    }
    return matrix;
  };
  if (p.type.ends_with("handle")) {
    return is("destroy_handle") ? object(stipple_create_host_handle, stipple_destroy_handle)
                                : handle_;
  }
  if (p.type.ends_with("_mat_descr")) {
    return object(stipple_create_mat_descr, stipple_destroy_mat_descr);
  }
  if (p.type.ends_with("mat_info")) {
    return object(stipple_create_mat_info, stipple_destroy_mat_info);
  }
  if (p.type.ends_with("color_info")) {
    return object(stipple_create_color_info, stipple_destroy_color_info);
  }
  if (p.type.ends_with("hyb_mat")) {
    auto* const hyb = object(stipple_create_hyb_mat, stipple_destroy_hyb_mat);
    if (is("hybmv|hyb2csr*|check_*")) {
      const listed_routine* filler = listed_routines;
      while (filler->name != std::format("stipple_{}csr2hyb", letter_)) {
        ++filler;
      }
      valid_call filling(*filler, handle_);
      std::ranges::find(filling.parameters, "hyb", &parameter::name)->set(hyb);
      must(filling.run(filling.parameters));
    }
    return hyb;
  }
  if (p.type.ends_with("spvec_descr")) {
    return object(stipple_create_spvec_descr, stipple_destroy_spvec_descr, 4, 4,
                  indices(full_columns), values(), i32, zero_based, f64);
  }
  if (p.type.ends_with("dnvec_descr")) {
    return object(stipple_create_dnvec_descr, stipple_destroy_dnvec_descr, 4, values(), f64);
  }
  if (p.type.ends_with("dnmat_descr")) {
    return object(stipple_create_dnmat_descr, stipple_destroy_dnmat_descr, 4, 4, 4, values(), f64,
                  stipple_order_row);
  }
  if (p.type.ends_with("spmat_descr")) {
    return sparse_matrix();
  }
  if (p.type.ends_with("sparse_descr")) {
    return object(stipple_create_sparse_to_sparse_descr, stipple_destroy_sparse_to_sparse_descr,
                  helper_matrix(), helper_matrix(), {});
  }
  if (p.type.ends_with("extract_descr")) {
    return object(stipple_create_extract_descr, stipple_destroy_extract_descr, helper_matrix(),
                  helper_matrix(), {});
  }
  if (p.type.ends_with("assembler")) {
    return filled_assembler();
  }
  if (p.type.ends_with("solver")) {
    stipple_solver solver = nullptr;
    must(stipple_create_solver(handle_, &solver, helper_matrix(), nullptr));
    if (!is("destroy_*")) {
      clean_ups_.emplace_back([=] { stipple_destroy_solver(solver); });
    }
    return solver;
  }
  return nullptr;
}

void* valid_call::array_for(const parameter& p) {
  if (matches(p.name, "bs?_end_ptr")) {
    return indices({2, 4});
  }
  if (matches(p.name, "bs?_???_ptr*")) {
    return indices({0, 2, 4});
  }
  if (matches(p.name, "cs?_???_ptr*")) {
    const bool is_result = p.name.ends_with("_C") || is("prune_dense*");
    return indices(is("*percentage") && is_result
                       ? (is("prune_dense*") ? ints{0, 4, 7, 11, 15} : ints{0, 3, 7, 11, 15})
                       : full_offsets);
  }
  if (matches(p.name, "bs?_???_ind*|bsr_mask_ptr")) {
    return indices({0, 1, 0, 1});
  }
  if (matches(p.name, "coo_row_ind|ell_col_ind")) {
    return indices(full_rows);
  }
  if (matches(p.name, "nnz_per_*")) {
    return indices({4, 4, 4, 4});
  }
  if (matches(p.name, "*_ind|*_ind_?|indices|p|q|perm|coloring|reordering")) {
    return indices(full_columns);
  }
  // An interleaved batch reads every fourth element of the diagonal.
  return p.name == "d" ? in_handle(encoded(letter_, std::vector<double>(16, 99))) : values();
}

void* valid_call::pointer_for(parameter& p) {
  if (!p.type.ends_with('*')) {
    return object_for(p);
  }
  for (const auto& [types, destroy] : destroyers) {
    if (matches(p.type, types)) {
      void* const place = on_host({});
      clean_ups_.emplace_back([place, &destroy] { destroy(*static_cast<void**>(place)); });
      return place;
    }
  }
  if (p.name == "path") {
    const auto path =
        std::filesystem::temp_directory_path() / std::format("stipple-c-{}.mtx", getpid());
    std::ofstream(path) << "%%MatrixMarket matrix array real general\n2 1\n1\n2\n";
    clean_ups_.emplace_back([path] { std::filesystem::remove(path); });
    return on_host({std::from_range, std::as_bytes(std::span(path.native()))});
  }
  if (p.type == "const char*") {
    return on_host(bytes_in(std::vector{'c', 's', 'r'}));
  }
  if (p.name == "pointer" && is("free")) {
    return in_handle({});
  }
  if (matches(p.name, "alpha|beta|c|s|boost_*|fraction_to_color|host_tol")) {
    return on_host(encoded(letter_of(p, letter_), {1}));
  }
  if (p.name.ends_with("nmaxiter")) {
    return on_host(bytes_in(ints{5}));
  }
  const bool is_on_host =
      matches(p.name,
              "result|threshold|nnz|nnz_C|nnzb_C|nnz_total|*_nnz|ell_width|position|ncolors|niter|"
              "data|host_*|tolerance|*buffer*|options|report|data_status|pointer") ||
      is("get_*|*_get*") || (is("upload") && p.name == "from") ||
      (is("download") && p.name == "to");
  p.is_array = !is_on_host;
  return is_on_host ? on_host({}) : array_for(p);
}
