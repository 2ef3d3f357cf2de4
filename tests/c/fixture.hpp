// A handle on each back end and in each pointer mode, arrays in its memory, and a dense oracle.
#pragma once

#include <gtest/gtest.h>
#include <stipple/stipple.h>

#include <algorithm>
#include <complex>
#include <cstring>
#include <format>
#include <random>
#include <ranges>
#include <vector>

using complex = std::complex<double>;
using ints = std::vector<int>;
using numbers = std::vector<complex>;

#define OK(call) ASSERT_EQ((call), stipple_status_success) << stipple_get_last_error()

inline void must(stipple_status status) {
  if (status != stipple_status_success) {
    throw std::runtime_error(stipple_get_last_error());
  }
}

inline constexpr auto plain = stipple_operation_none;
inline constexpr auto policy = stipple_solve_policy_auto;
inline constexpr std::array operations{plain, stipple_operation_transpose,
                                       stipple_operation_conjugate_transpose};
inline constexpr std::array directions{stipple_direction_row, stipple_direction_column};
inline constexpr auto i32 = stipple_indextype_i32;
inline constexpr auto z64 = stipple_datatype_f64_c;
inline constexpr auto zero_based = stipple_index_base_zero;
inline constexpr auto one_based = stipple_index_base_one;

/// Elements that last as long as their handle.
template <class T>
struct held {
  using c_type = std::conditional_t<std::same_as<T, complex>, stipple_double_complex, T>;

  stipple_handle handle;
  c_type* data;
  std::size_t size;
  bool is_on_host = false;

  operator c_type*() const { return data; }

  [[nodiscard]] std::vector<T> get() const {
    std::vector<T> copy(size);
    if (is_on_host) {
      std::copy_n(reinterpret_cast<const T*>(data), size, copy.begin());
    } else {
      must(stipple_download(handle, copy.data(), data, size * sizeof(T)));
    }
    return copy;
  }
  [[nodiscard]] T operator*() const { return get().front(); }

  void set(const std::vector<T>& items) const {
    must(stipple_upload(handle, data, items.data(), items.size() * sizeof(T)));
  }
};

/// Small Gaussian integers, so that sums are exact. Zeros are not stored.
struct table {
  int rows = 0;
  int cols = 0;
  /// By column.
  numbers cells = numbers(static_cast<std::size_t>(rows) * cols);

  complex& operator[](int i, int j) { return cells[i + j * rows]; }
  complex operator[](int i, int j) const { return i < rows && j < cols ? cells[i + j * rows] : 0; }

  static table of(int rows, int cols, const auto& cell) {
    table result{rows, cols};
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < cols; ++j) {
        result[i, j] = cell(i, j);
      }
    }
    return result;
  }

  static table random(int rows, int cols, unsigned seed, unsigned percent = 100) {
    std::mt19937 draw(seed);
    return of(rows, cols, [&](int /*i*/, int /*j*/) {
      const complex cell(1 + draw() % 4, static_cast<int>(draw() % 5) - 2);
      return draw() % 100 < percent ? cell : 0;
    });
  }

  [[nodiscard]] table under(stipple_operation op) const {
    return op == plain ? *this : of(cols, rows, [&](int i, int j) {
      return op == stipple_operation_transpose ? (*this)[j, i] : std::conj((*this)[j, i]);
    });
  }

  /// The cells for which keeps(i, j) holds.
  [[nodiscard]] table where(const auto& keeps) const {
    return of(rows, cols, [&](int i, int j) { return keeps(i, j) ? (*this)[i, j] : 0; });
  }

  friend table operator*(complex factor, const table& a) {
    return of(a.rows, a.cols, [&](int i, int j) { return factor * a[i, j]; });
  }
  friend table operator+(const table& a, const table& b) {
    return of(a.rows, a.cols, [&](int i, int j) { return a[i, j] + b[i, j]; });
  }
  friend table operator*(const table& a, const table& b) {
    return of(a.rows, b.cols, [&](int i, int j) {
      complex sum;
      for (int k = 0; k < a.cols; ++k) {
        sum += a[i, k] * b[k, j];
      }
      return sum;
    });
  }
};

/// BSR on the host, which with blocks of one is CSR. `pattern` says which cells count as stored.
struct block_rows {
  block_rows(const table& a, int base, int height = 1, int breadth = 1,
             stipple_direction dir = stipple_direction_row, const table* pattern = nullptr)
      : offsets{base} {
    for (int top = 0; top < a.rows; top += height) {
      for (int left = 0; left < a.cols; left += breadth) {
        const auto block_of = [&](const table& m) {
          const table block =
              table::of(height, breadth, [&](int i, int j) { return m[top + i, left + j]; });
          return block.under(dir == stipple_direction_row ? stipple_operation_transpose : plain)
              .cells;
        };
        if (std::ranges::any_of(block_of(pattern != nullptr ? *pattern : a),
                                [](complex cell) { return cell != 0.0; })) {
          rows.push_back(top / height + base);
          columns.push_back(left / breadth + base);
          values.append_range(block_of(a));
        }
      }
      offsets.push_back(count() + base);
    }
  }

  [[nodiscard]] int count() const { return static_cast<int>(columns.size()); }

  ints offsets;
  ints rows;
  ints columns;
  numbers values;
};

struct held_rows {
  int count;
  held<complex> values;
  held<int> offsets;
  held<int> columns;
  held<int> rows;
};

struct setting {
  bool on_gpu;
  stipple_pointer_mode mode;
};

class with_handle : public testing::TestWithParam<setting> {
 public:
  template <class T>
  held<T> hold(const std::vector<T>& items) {
    held<T> result{handle, nullptr, items.size()};
    void* block = nullptr;
    must(stipple_malloc(handle, &block, items.size() * sizeof(T)));
    result.data = static_cast<held<T>::c_type*>(block);
    result.set(items);
    return result;
  }

  /// Filled with what no result holds.
  template <class T>
  held<T> room(std::size_t size) {
    return hold(std::vector<T>(size, T(-99)));
  }

  /// Where the pointer mode says.
  template <class T>
  held<T> scalar(T value) {
    if (GetParam().mode == stipple_pointer_mode_device) {
      return hold(std::vector{value});
    }
    const auto cell = std::make_shared<T>(value);
    kept_.push_back(cell);
    return {handle, reinterpret_cast<held<T>::c_type*>(cell.get()), 1, true};
  }

  held_rows hold(const block_rows& a) {
    return {a.count(), hold(a.values), hold(a.offsets), hold(a.columns), hold(a.rows)};
  }

  /// An object that is destroyed with the test.
  template <class Object, class Destroy, class... Parameters>
  Object make(stipple_status (*create)(Object*, Parameters...), Destroy destroy,
              std::type_identity_t<Parameters>... arguments) {
    Object object = nullptr;
    must(create(&object, arguments...));
    return keep(object, destroy);
  }

  template <class Object, class Destroy>
  Object keep(Object object, Destroy destroy) {
    kept_.emplace_back(object, destroy);
    return object;
  }

  stipple_mat_descr describe(int base, stipple_fill_mode fill = stipple_fill_mode_lower,
                             stipple_diag_type diagonal = stipple_diag_type_non_unit) {
    auto* const descr = make(stipple_create_mat_descr, stipple_destroy_mat_descr);
    must(stipple_set_mat_index_base(descr, static_cast<stipple_index_base>(base)));
    must(stipple_set_mat_fill_mode(descr, fill));
    must(stipple_set_mat_diag_type(descr, diagonal));
    return descr;
  }

  stipple_mat_info new_info() { return make(stipple_create_mat_info, stipple_destroy_mat_info); }

  stipple_dnvec_descr vector_of(const held<complex>& x) {
    return make(stipple_create_dnvec_descr, stipple_destroy_dnvec_descr, x.size, x, z64);
  }

  stipple_dnmat_descr columns_of(const table& shape, const held<complex>& cells) {
    return make(stipple_create_dnmat_descr, stipple_destroy_dnmat_descr, shape.rows, shape.cols,
                shape.rows, cells, z64, stipple_order_column);
  }

  /// With base one.
  stipple_spmat_descr csr_of(const table& shape, const held_rows& a) {
    return make(stipple_create_csr_descr, stipple_destroy_spmat_descr, shape.rows, shape.cols,
                a.count, a.offsets, a.columns, a.values, i32, i32, one_based, z64);
  }

  stipple_handle handle = nullptr;
  std::size_t bytes = 0;
  void* buffer = &bytes;

 protected:
  void SetUp() override {
    if ((GetParam().on_gpu ? stipple_create_handle : stipple_create_host_handle)(&handle) ==
        stipple_status_arch_mismatch) {
      GTEST_SKIP() << "no GPU";
    }
    keep(handle, stipple_destroy_handle);
    OK(stipple_set_pointer_mode(handle, GetParam().mode));
  }

 private:
  std::vector<std::shared_ptr<const void>> kept_;
};

inline void expect_rows(const held_rows& found, const block_rows& wanted) {
  EXPECT_EQ(found.count, wanted.count());
  EXPECT_EQ(found.offsets.get(), wanted.offsets);
  EXPECT_EQ(found.columns.get(), wanted.columns);
  EXPECT_EQ(found.values.get(), wanted.values);
}

inline void expect_near(const numbers& found, const numbers& wanted, double bound = 1e-10) {
  ASSERT_EQ(found.size(), wanted.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    ASSERT_LE(std::abs(found[i] - wanted[i]), bound) << "at " << i;
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a class
#define WITH_EACH_HANDLE(suite) WITH_EACH_HANDLE_ON(suite, with_handle)
#define WITH_EACH_HANDLE_ON(suite, fixture)                                                       \
  class suite : public fixture {};                                                                \
  INSTANTIATE_TEST_SUITE_P(                                                                       \
      , suite,                                                                                    \
      testing::Values(                                                                            \
          setting{false, stipple_pointer_mode_host}, setting{false, stipple_pointer_mode_device}, \
          setting{true, stipple_pointer_mode_host}, setting{true, stipple_pointer_mode_device}),  \
      [](const auto& test) {                                                                      \
        return std::string(test.param.mode == stipple_pointer_mode_host ? "" : "addressed_") +    \
               (test.param.on_gpu ? "cuda" : "cpu");                                              \
      })
// NOLINTEND(bugprone-macro-parentheses)
