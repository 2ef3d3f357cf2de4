#include "arrays.hpp"

#include <nanobind/ndarray.h>

namespace stipple::python {
namespace {

bool is_true(nb::handle flag) { return static_cast<bool>(nb::bool_(flag)); }

bool has_type(nb::handle x, nb::handle type) {
  const nb::object own = x.attr("dtype");
  return own.is(type) || own.equal(type);
}

plain_array plain_at(address first, int device, int dimensions, const auto& size) {
  return {first, device, dimensions, dimensions > 0 ? size(0) : 1, dimensions > 1 ? size(1) : 1};
}

class numpy_arrays final : public array_kind {
 public:
  explicit numpy_arrays(nb::handle numpy) : empty_(numpy.attr("empty")) {}

  [[nodiscard]] std::optional<plain_array> plain(nb::handle x, nb::handle type) const override {
    if (!has_type(x, type)) {
      return {};
    }
    const buffer view(x);
    const auto first = std::bit_cast<address>(view.buf);
    if (PyBuffer_IsContiguous(&view, 'C') == 0 ||
        (first % view.itemsize != 0 && !is_true(x.attr("flags").attr("aligned")))) {
      return {};
    }
    return plain_at(first, cpu, view.ndim, [&](int axis) { return view.shape[axis]; });
  }

  [[nodiscard]] int device_of(nb::handle /*x*/) const override { return cpu; }

  [[nodiscard]] address address_of(nb::handle x) const override {
    return std::bit_cast<address>(buffer(x).buf);
  }

  [[nodiscard]] address stream_on(int /*device*/) const override { return 0; }

  [[nodiscard]] nb::object new_beside(nb::handle /*x*/, int /*device*/, nb::handle shape,
                                      nb::handle type) const override {
    return empty_(shape, type);
  }

  [[nodiscard]] bool is_writable(nb::handle x) const override {
    return is_true(x.attr("flags").attr("writeable"));
  }

 private:
  struct buffer : Py_buffer {
    explicit buffer(nb::handle x) {
      // Asking for no format spares NumPy from writing one.
      if (PyObject_GetBuffer(x.ptr(), this, PyBUF_STRIDES) != 0) {
        throw nb::python_error();
      }
    }
    buffer(const buffer&) = delete;
    buffer& operator=(const buffer&) = delete;
    ~buffer() { PyBuffer_Release(this); }
  };

  nb::object empty_;
};

class cupy_arrays final : public array_kind {
 public:
  explicit cupy_arrays(nb::handle cupy)
      : array_(cupy.attr("ndarray")),
        current_stream_(cupy.attr("cuda").attr("get_current_stream")),
        current_device_(cupy.attr("cuda").attr("runtime").attr("getDevice")) {}

  [[nodiscard]] std::optional<plain_array> plain(nb::handle x, nb::handle type) const override {
    if (!has_type(x, type) || !is_true(x.attr("_c_contiguous"))) {
      return {};
    }
    const auto shape = nb::cast<nb::tuple>(x.attr("shape"));
    return plain_at(address_of(x), device_of(x), static_cast<int>(shape.size()),
                    [&](int axis) { return nb::cast<int64_t>(shape[axis]); });
  }

  [[nodiscard]] int device_of(nb::handle x) const override {
    return nb::cast<int>(x.attr("data").attr("device_id"));
  }

  [[nodiscard]] address address_of(nb::handle x) const override {
    return nb::cast<address>(x.attr("data").attr("ptr"));
  }

  [[nodiscard]] address stream_on(int device) const override {
    return nb::cast<address>(current_stream_(device).attr("ptr"));
  }

  [[nodiscard]] nb::object new_beside(nb::handle /*x*/, int device, nb::handle shape,
                                      nb::handle type) const override {
    return nb::cast<int>(current_device_()) == device ? array_(shape, type) : nb::none();
  }

 private:
  nb::object array_;
  nb::object current_stream_;
  nb::object current_device_;
};

/// DLPack's table of C functions, DLPackExchangeAPI, as far as it is used. nanobind has none.
struct exchange_table {
  std::uint32_t major;
  std::uint32_t minor;
  std::array<void*, 4> unused;
  /// Lends the tensor's own sizes and strides.
  int (*describe)(void* object, nb::dlpack::dltensor* to);
};

const exchange_table* exchange_table_of(nb::handle type) {
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") == 0) {
    return nullptr;
  }
  const auto* const table = static_cast<exchange_table*>(nb::borrow<nb::capsule>(capsule).data());
  return table->major == 1 && table->describe != nullptr ? table : nullptr;
}

address first_of(const nb::dlpack::dltensor& x) {
  return std::bit_cast<address>(x.data) + x.byte_offset;
}

bool is_in_c_order(const nb::dlpack::dltensor& x) {
  bool has_gaps = false;
  int64_t elements = 1;
  for (int axis = x.ndim - 1; axis >= 0; --axis) {
    has_gaps |= x.shape[axis] != 1 && x.strides != nullptr && x.strides[axis] != elements;
    elements *= x.shape[axis];
  }
  return !has_gaps || elements == 0;
}

/// Some of these calls are private. The public ones take as long as a small product.
class torch_arrays final : public array_kind {
 public:
  torch_arrays(nb::handle torch, nb::dict types)
      : types_(std::move(types)),
        tensor_(torch.attr("Tensor")),
        exchange_(exchange_table_of(tensor_)),
        torch_(nb::borrow(torch)),
        strided_(torch.attr("strided")),
        duals_(torch.attr("autograd").attr("forward_ad")),
        increment_version_(torch.attr("autograd").attr("graph").attr("increment_version")) {
    const auto find = [](nb::handle in, const char* name) {
      return nb::getattr(in, name, nb::none());
    };
    const nb::object native = torch.attr("_C");
    const nb::object guards = find(find(native, "_dynamo"), "guards");
    current_stream_ = find(native, "_cuda_getCurrentRawStream");
    current_device_ = find(native, "_cuda_getDevice");
    new_on_cpu_ = find(guards, "_empty_strided_cpu");
    new_on_gpu_ = find(guards, "_empty_strided_cuda");
  }

  [[nodiscard]] std::optional<plain_array> plain(nb::handle x, nb::handle type) const override {
    if (!x.attr("dtype").is(types_[type]) || !x.attr("layout").is(strided_) ||
        is_true(x.attr("is_neg")()) || wants_gradient(x)) {
      return {};
    }
    try {
      nb::object keeper;
      const nb::dlpack::dltensor found = described(x, keeper);
      const bool is_on_gpu = found.device.device_type == nb::device::cuda::value;
      const bool is_complex = found.dtype.code == nb::dtype<coefficient>().code;
      if (!(is_on_gpu || found.device.device_type == nb::device::cpu::value) ||
          (is_complex && is_true(x.attr("is_conj")())) || !is_in_c_order(found)) {
        return {};
      }
      return plain_at(first_of(found), is_on_gpu ? found.device.device_id : cpu, found.ndim,
                      [&](int axis) { return found.shape[axis]; });
    } catch (const nb::python_error& failure) {
      // It has no memory, as on the device "meta".
      if (failure.matches(PyExc_RuntimeError) || failure.matches(PyExc_BufferError)) {
        return {};
      }
      throw;
    }
  }

  [[nodiscard]] int device_of(nb::handle x) const override {
    if (is_true(x.attr("is_cpu"))) {
      return cpu;
    }
    if (!is_true(x.attr("is_cuda"))) {
      const nb::str message("tensors on the device {} are not supported");
      throw nb::value_error(message.format(x.attr("device")).c_str());
    }
    return nb::cast<int>(x.attr("get_device")());
  }

  [[nodiscard]] address address_of(nb::handle x) const override {
    nb::object keeper;
    return first_of(described(x, keeper));
  }

  [[nodiscard]] address stream_on(int device) const override {
    return nb::cast<address>(current_stream_(device));
  }

  [[nodiscard]] nb::object new_beside(nb::handle x, int device, nb::handle shape,
                                      nb::handle type) const override {
    // A subclass decides what its results are.
    const nb::handle make = device == cpu ? new_on_cpu_ : new_on_gpu_;
    if (make.is_none() || !x.type().is(tensor_) ||
        (device != cpu && device != nb::cast<int>(current_device_()))) {
      return x.attr("new_empty")(shape);
    }
    return make(shape, nb::len(shape) == 1 ? unit_step_ : nb::make_tuple(shape[1], 1),
                types_[type]);
  }

  [[nodiscard]] bool wants_gradient(nb::handle x) const override {
    return (is_true(x.attr("requires_grad")) && is_true(torch_.attr("is_grad_enabled")())) ||
           (nb::cast<int>(duals_.attr("_current_level")) >= 0 &&
            !duals_.attr("unpack_dual")(x).attr("tangent").is_none());
  }

  /// A backward pass that has saved it then raises.
  void mark_written(nb::handle x) const override { increment_version_(x); }

 private:
  /// Without the table it takes a capsule, which `keeper` then holds.
  nb::dlpack::dltensor described(nb::handle x, nb::object& keeper) const {
    if (exchange_ == nullptr) {
      keeper = torch_.attr("to_dlpack")(x);
      return *static_cast<nb::dlpack::dltensor*>(nb::borrow<nb::capsule>(keeper).data());
    }
    nb::dlpack::dltensor found;
    if (exchange_->describe(x.ptr(), &found) != 0) {
      throw nb::python_error();
    }
    return found;
  }

  nb::dict types_;
  nb::object tensor_;
  const exchange_table* exchange_;
  nb::object torch_;
  nb::object strided_;
  nb::object duals_;
  nb::object increment_version_;
  nb::object current_stream_;
  nb::object current_device_;
  nb::object new_on_cpu_;
  nb::object new_on_gpu_;
  nb::tuple unit_step_ = nb::make_tuple(1);
};

/// `types` has PyTorch's type for each of NumPy's.
void make_framework(framework* self, nb::handle package, const nb::dict& types) {
  const auto name = nb::cast<std::string>(package.attr("__name__"));
  std::unique_ptr<array_kind> kind;
  if (name == "torch") {
    kind = std::make_unique<torch_arrays>(package, types);
  } else if (name == "cupy") {
    kind = std::make_unique<cupy_arrays>(package);
  } else {
    kind = std::make_unique<numpy_arrays>(package);
  }
  new (self) framework{std::move(kind)};
}

template <class Result, class... Arguments>
auto of_kind(Result (array_kind::*member)(Arguments...) const) {
  return [member](const framework& self, Arguments... given) {
    return (*self.kind.*member)(given...);
  };
}

}  // namespace

void bind_arrays(nb::module_& module) {
  nb::class_<framework>(module, "Framework")
      .def("__init__", &make_framework)
      .def("is_plain", of_kind(&array_kind::is_plain))
      .def("device", of_kind(&array_kind::device_of))
      .def("address", of_kind(&array_kind::address_of))
      .def("place", of_kind(&array_kind::place_on))
      .def("is_writable", of_kind(&array_kind::is_writable))
      .def("wants_gradient", of_kind(&array_kind::wants_gradient), nb::arg().none())
      .def("mark_written", of_kind(&array_kind::mark_written));
}

}  // namespace stipple::python
