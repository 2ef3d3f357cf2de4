// Products as Python calls them, and the quick way to those with plain arrays.
#include "arrays.hpp"
#include "multiplier.hpp"

namespace stipple::python {
namespace {

bool overlap(address at, int64_t bytes, address other, int64_t other_bytes) {
  return at < other + other_bytes && other < at + bytes;
}

/// The array of a Python Values, with what a product must know before it can skip Python's checks.
/// It never changes, so that a product keeps its array while another thread updates the matrix.
class held_values {
 public:
  /// `movable` has the matrix's arrays whose memory may be swapped. `frameworks` is by type of
  /// array, and `multipliers` by direction; Python adds to both.
  held_values(nb::handle structure, nb::object type, nb::object array, nb::tuple movable,
              nb::dict frameworks, nb::dict multipliers)
      : own_(structure.attr("framework")),
        kind_(nb::cast<const framework*>(own_)->kind.get()),
        type_(std::move(type)),
        array_(std::move(array)),
        movable_(std::move(movable)),
        frameworks_(std::move(frameworks)),
        multipliers_(std::move(multipliers)),
        device_(nb::cast<int>(structure.attr("device"))),
        shape_(nb::cast<std::pair<int64_t, int64_t>>(structure.attr("shape"))),
        size_(nb::cast<int64_t>(structure.attr("size"))),
        letter_(nb::cast<char>(type_.attr("char"))),
        values_(kind_->address_of(array_)) {
    for (const nb::handle each : movable_) {
      addresses_.push_back(kind_->address_of(each));
    }
  }

  [[nodiscard]] std::pair<nb::object, address> array() const { return {array_, values_}; }

  [[nodiscard]] bool has_moved() const {
    for (std::size_t i = 0; i < addresses_.size(); ++i) {
      if (kind_->address_of(movable_[i]) != addresses_[i]) {
        return true;
      }
    }
    return false;
  }

  /// Gives None, and does nothing, unless x and any y are plain vectors or matrices that fit.
  /// `owner` is the Values, and `factors` are alpha and beta.
  [[nodiscard]] nb::object multiply(
      nb::handle owner, bool transposed, bool conjugated, nb::handle x, nb::object y,
      std::optional<std::pair<coefficient, coefficient>> factors) const {
    const nb::object of_x = frameworks_.get(x.type(), nb::none());
    if (of_x.is_none()) {
      return nb::none();
    }
    const array_kind& kind = of_x.is(own_) ? *kind_ : *nb::cast<const framework*>(of_x)->kind;
    const auto [rows, cols] = transposed ? std::pair(shape_.second, shape_.first) : shape_;
    const std::optional<plain_array> from = kind.plain(x, type_);
    if (!from || from->device != device_ || from->dimensions < 1 || from->dimensions > 2 ||
        from->rows != cols || from->cols == 0 || rows == 0) {
      return nb::none();
    }
    const bool is_vector = from->dimensions == 1;
    nb::object kept = is_vector ? multipliers_.get(nb::bool_(transposed), nb::none()) : nb::none();
    const auto* ready = nb::cast<const multiplier*>(kept);
    if ((ready == nullptr || !ready->is_packed()) && has_moved()) {
      return nb::none();
    }
    const place where = kind.place_on(device_);
    if (&kind != kind_ && kind_->place_on(device_) != where) {
      return nb::none();
    }
    const int64_t width = from->cols;
    address to = 0;
    if (y.is_none()) {
      y = kind.new_beside(x, device_,
                          is_vector ? nb::make_tuple(rows) : nb::make_tuple(rows, width), type_);
      if (y.is_none()) {
        return y;
      }
      to = kind.address_of(y);
    } else {
      const auto out = y.type().is(x.type()) ? kind.plain(y, type_) : std::nullopt;
      if (!out || !can_take(*out, *from, rows) || !kind.is_writable(y)) {
        return nb::none();
      }
      to = out->first;
      kind.mark_written(y);
    }

    if (ready == nullptr) {
      kept = owner.attr("multiplier")(transposed, !is_vector);
      ready = nb::cast<const multiplier*>(kept);
    }
    const auto [alpha, beta] = factors.value_or({1, 0});
    if (is_vector) {
      ready->multiply_vector(where, letter_, values_, transposed, conjugated, from->first, to,
                             alpha, beta);
    } else {
      ready->multiply_dense(where, letter_, values_, transposed, conjugated,
                            {from->first, cols, width, false, width, 0},
                            {to, rows, width, false, width, 0}, alpha, beta, 1, 0);
    }
    return y;
  }

  /// For the collector: a tensor may have its own matrix as an attribute.
  static int traverse(PyObject* self, visitproc visit, void* arg) {
    Py_VISIT(Py_TYPE(self));
    if (nb::inst_ready(self)) {
      const held_values& held = *nb::inst_ptr<held_values>(self);
      Py_VISIT(held.array_.ptr());
      Py_VISIT(held.movable_.ptr());
    }
    return 0;
  }

 private:
  [[nodiscard]] int64_t bytes_of(int64_t elements) const {
    return elements * with_value(letter_, []<class T> { return int64_t{sizeof(T)}; });
  }

  /// Whether the product with x can be written straight to y.
  [[nodiscard]] bool can_take(const plain_array& y, const plain_array& x, int64_t rows) const {
    if (y.device != device_ || y.dimensions != x.dimensions || y.rows != rows || y.cols != x.cols) {
      return false;
    }
    const int64_t bytes = bytes_of(rows * y.cols);
    return !overlap(y.first, bytes, x.first, bytes_of(x.rows * x.cols)) &&
           !overlap(y.first, bytes, values_, bytes_of(size_));
  }

  nb::object own_;
  const array_kind* kind_;
  nb::object type_;
  nb::object array_;
  nb::tuple movable_;
  nb::dict frameworks_;
  nb::dict multipliers_;
  int device_;
  std::pair<int64_t, int64_t> shape_;
  int64_t size_;
  char letter_;
  address values_;
  std::vector<address> addresses_;
};

}  // namespace

nb::object multiplier_of(const detail::stored_matrix& a, char type) {
  return a.plan ? nb::cast(multiplier(type, a.pattern, a.plan)) : nb::none();
}

void bind_products(nb::module_& module) {
  module.def("overlap", &overlap);
  static const auto slots = std::to_array<PyType_Slot>(
      {{Py_tp_traverse, reinterpret_cast<void*>(&held_values::traverse)}, {0, nullptr}});
  nb::class_<held_values>(module, "Held", nb::type_slots(slots.data()))
      .def(nb::init<nb::handle, nb::object, nb::object, nb::tuple, nb::dict, nb::dict>())
      .def("array", &held_values::array)
      .def("has_moved", &held_values::has_moved)
      .def("multiply", &held_values::multiply, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
           nb::arg().none(), nb::arg().none());
  nb::class_<multiplier>(module, "Multiplier")
      .def_static("inspected", &multiplier::inspected)
      .def_static("optimized", &multiplier::optimized)
      .def("update", &multiplier::update)
      .def("multiply_vector", &multiplier::multiply_vector)
      .def("multiply_dense", &multiplier::multiply_dense)
      .def("copy_diagonal", &multiplier::copy_diagonal)
      .def("sample", &multiplier::sample);
}

}  // namespace stipple::python
