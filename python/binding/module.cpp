// The module, its contexts and its errors.
#include <map>

#include "binding.hpp"
#include "command_line.hpp"

namespace stipple::python {
namespace {

void raise_in_python(const std::exception_ptr& thrown, void* pivot_error) {
  try {
    std::rethrow_exception(thrown);
  } catch (const error& failure) {
    // A message may quote any bytes of a file or of its name.
    const auto message = nb::steal(PyUnicode_DecodeUTF8(
        failure.what(), std::ssize(std::string_view(failure.what())), "replace"));
    const auto raise = [&](PyObject* kind) { PyErr_SetObject(kind, message.ptr()); };
    switch (failure.code()) {
      using enum errc;
      case bad_pivot:
        return PyErr_SetObject(static_cast<PyObject*>(pivot_error),
                               nb::make_tuple(message, failure.row()).ptr());
      case overflow:
        return raise(PyExc_OverflowError);
      case out_of_memory:
        return raise(PyExc_MemoryError);
      case io:
        return raise(PyExc_OSError);
      case no_device:
      case device_fault:
        return raise(PyExc_RuntimeError);
      default:
        return raise(PyExc_ValueError);
    }
  }
}

int run_command(const std::vector<nb::bytes>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size());
  for (const nb::bytes& word : words) {
    pointers.push_back(PyBytes_AsString(word.ptr()));
  }
  return cli::run_command_line(static_cast<int>(pointers.size()), pointers.data());
}

}  // namespace

context& context_at(place where) {
  // None is dropped, since a captured graph may refer to its scratch.
  thread_local std::map<place, context> contexts;
  auto found = contexts.find(where);
  if (found == contexts.end()) {
    const auto [device, stream] = where;
    found = contexts
                .emplace(where, device < 0 ? context::cpu()
                                           : context::cuda(device, pointer_to<void>(stream)))
                .first;
  }
  return found->second;
}

}  // namespace stipple::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace stipple::python;
  // Objects that outlive the interpreter are not the user's concern.
  nb::set_leak_warnings(false);
  nb::object pivot_error = nb::module_::import_("stipple._errors").attr("PivotError");
  nb::register_exception_translator(raise_in_python, pivot_error.release().ptr());

  module.attr("version") = stipple::version();
  module.def("cuda_available", &stipple::context::cuda_available);
  module.def("cuda_device_count", &stipple::context::cuda_device_count);
  module.def("synchronize", [](place where) {
    released(where, [](stipple::context& ctx) { ctx.synchronize(); });
  });
  module.def("run_command", &run_command);
  bind_arrays(module);
  bind_patterns(module);
  bind_matrices(module);
  bind_products(module);
  bind_triangles(module);
  bind_solvers(module);
}
