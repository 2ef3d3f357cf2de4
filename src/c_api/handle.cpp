// Handles, and the objects that typed routines take.
#include <sstream>

#include "c_api/logging.hpp"
#include "c_api/operands.hpp"

namespace stipple::detail::c_api {

handle_state::handle_state(context first)
    : current_(&by_stream_.emplace(nullptr, std::move(first)).first->second),
      layers_(layers_from_environment()) {}

void handle_state::set_stream(void* stream) {
  if (current_->space() == memory::host) {
    current_->set_stream(stream);
    return;
  }
  auto found = by_stream_.find(stream);
  if (found == by_stream_.end()) {
    found = by_stream_.emplace(stream, context::cuda(current_->state().device, stream)).first;
  }
  current_ = &found->second;
}

namespace {

void create_handle(created<handle_state> handle) {
  handle.set(std::make_unique<handle_state>(context::cuda()));
}

void create_host_handle(created<handle_state> handle) {
  handle.set(std::make_unique<handle_state>(context::cpu()));
}

void create_best_handle(created<handle_state> handle) {
  handle.set(std::make_unique<handle_state>(context::best()));
}

void destroy_handle(handle_state* handle) {
  if (handle == nullptr) {
    reject(complaint::handle, "handle is null");
  }
  destroy(handle);
}

void get_device(call& c, int& device) { device = c.ready().state().device; }
void set_stream(call& c, void* stream) { c.handle().set_stream(stream); }
void get_stream(call& c, void*& stream) { stream = c.ready().stream(); }
void synchronize(call& c) { c.ready().synchronize(); }
void set_pointer_mode(call& c, stipple_pointer_mode mode) { c.handle().pointer_mode = mode; }
void get_pointer_mode(call& c, stipple_pointer_mode& mode) { mode = c.handle().pointer_mode; }

void get_version(call& /*c*/, int& number) {
  int major = 0;
  int minor = 0;
  int patch = 0;
  std::istringstream text(version());
  (text >> major).ignore() >> minor;
  text.ignore() >> patch;
  number = 100'000 * major + 100 * minor + patch;
}

void get_git_rev(call& /*c*/, char& text) { std::ranges::copy(STIPPLE_VERSION, &text); }

void malloc(call& c, void*& pointer, size bytes) {
  allocation block = allocate(c.ready(), bytes, 1);
  // After this wait, any stream may use it.
  c.ready().synchronize();
  void* const address = block.get();
  c.handle().callers_blocks[address] = std::move(block);
  pointer = address;
}

void free(call& c, void* pointer) {
  if (c.handle().callers_blocks.erase(pointer) == 0 && pointer != nullptr) {
    reject(complaint::array, "pointer is not from this handle's stipple_malloc");
  }
}

template <bool Uploads>
void transfer(call& c, array to, array from, size bytes) {
  const auto count = static_cast<std::size_t>(bytes);
  void* const target = c.need(to, bytes);
  const byte_range source{c.need(from, bytes), count, Uploads ? memory::host : c.space()};
  detail::copy(c.ready(), source, target, count, Uploads ? c.space() : memory::host);
}

constexpr auto upload = transfer<true>;
constexpr auto download = transfer<false>;

template <class Object>
void create(created<Object> object) {
  object.set(std::make_unique<Object>());
}

template <class Object>
void assign(Object& dest, const Object& src) {
  dest = src;
}

template <auto Member>
void set_attribute(description& descr, std::remove_cvref_t<decltype(description{}.*Member)> to) {
  descr.*Member = to;
}

constexpr auto create_mat_descr = create<description>;
constexpr auto copy_mat_descr = assign<description>;
constexpr auto destroy_mat_descr = destroy<description>;
constexpr auto set_mat_index_base = set_attribute<&description::base>;
constexpr auto set_mat_type = set_attribute<&description::type>;
constexpr auto set_mat_fill_mode = set_attribute<&description::fill>;
constexpr auto set_mat_diag_type = set_attribute<&description::diagonal>;
constexpr auto set_mat_storage_mode = set_attribute<&description::storage>;

constexpr auto create_mat_info = create<information>;
constexpr auto destroy_mat_info = destroy<information>;

void copy_mat_info(information& dest, const information& src) { dest = information{analyses(src)}; }

constexpr auto create_hyb_mat = create<hybrid>;
constexpr auto copy_hyb_mat = assign<hybrid>;
constexpr auto destroy_hyb_mat = destroy<hybrid>;

constexpr auto create_color_info = create<std::monostate>;
constexpr auto copy_color_info = assign<std::monostate>;
constexpr auto destroy_color_info = destroy<std::monostate>;

description described_by(const void* descr) {
  return descr == nullptr ? description{} : *static_cast<const description*>(descr);
}

}  // namespace
}  // namespace stipple::detail::c_api

#include "c_api/handle_entries.inc"

stipple_index_base stipple_get_mat_index_base(stipple_mat_descr descr) {
  return stipple::detail::c_api::described_by(descr).base;
}

stipple_matrix_type stipple_get_mat_type(stipple_mat_descr descr) {
  return stipple::detail::c_api::described_by(descr).type;
}

stipple_fill_mode stipple_get_mat_fill_mode(stipple_mat_descr descr) {
  return stipple::detail::c_api::described_by(descr).fill;
}

stipple_diag_type stipple_get_mat_diag_type(stipple_mat_descr descr) {
  return stipple::detail::c_api::described_by(descr).diagonal;
}

stipple_storage_mode stipple_get_mat_storage_mode(stipple_mat_descr descr) {
  return stipple::detail::c_api::described_by(descr).storage;
}

const char* stipple_get_status_name(stipple_status status) {
  const char* const name = stipple::detail::c_api::enumerator_name(status);
  return name == nullptr ? "unknown status" : name;
}

const char* stipple_get_status_description(stipple_status status) {
  constexpr std::array descriptions{"the call succeeded",
                                    "the handle is null",
                                    "the routine lacks that kind of matrix, type or operation",
                                    "a pointer is null",
                                    "a size is out of range, or does not fit another",
                                    "memory is exhausted",
                                    "the CUDA runtime reported a fault",
                                    "an argument, or the data that it points to, is not valid",
                                    "there is no usable GPU",
                                    "a pivot is missing, zero or not finite",
                                    "an object is not ready for the call",
                                    "the operands' types differ",
                                    "the routine needs a matrix that is marked sorted",
                                    "an unexpected exception was caught",
                                    "there is more to do"};
  return static_cast<std::size_t>(status) < descriptions.size() ? descriptions[status]
                                                                : "unknown status";
}
