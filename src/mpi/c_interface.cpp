#include <stipple/mpi.h>

#include <algorithm>
#include <format>
#include <stipple/mpi.hpp>

#include "c_api/for_mpi.hpp"

namespace stipple::detail::for_mpi {
namespace {

template <class Pointer>
auto& given(const char* name, Pointer* pointer) {
  if (pointer == nullptr) {
    throw error(errc::invalid_argument, std::format("{} is null", name));
  }
  return *pointer;
}

/// A rank's vector, with a copy where it works if that is not where the caller has it.
template <class T>
class placed_vector {
 public:
  placed_vector(const char* name, const mpi::distribution& layout, const void* array,
                stipple_pointer_mode mode)
      : ctx_(layout.ranks().context()),
        // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): only `hand_back` writes to it
        given_{static_cast<T*>(const_cast<void*>(array)), layout.local_size(),
               mode == stipple_pointer_mode_host ? memory::host : ctx_.space()} {
    if (mode != stipple_pointer_mode_host && mode != stipple_pointer_mode_device) {
      throw error(errc::invalid_argument, "vectors is no pointer mode");
    }
    if (given_.size > 0) {
      given(name, given_.data);
    }
    if (given_.space != ctx_.space()) {
      copy_.emplace(ctx_, given_);
    }
  }

  vector_view<T> view() { return copy_ ? copy_->view() : given_; }

  void hand_back() const {
    if (copy_) {
      copy(ctx_, *copy_, given_);
    }
  }

 private:
  context& ctx_;
  vector_view<T> given_;
  std::optional<vector<T>> copy_;
};

template <class T>
struct typed_matrix {
  using value_type = T;

  [[nodiscard]] const mpi::matrix<T>& assembled() const {
    if (!matrix) {
      throw error(errc::invalid_argument, "mat has not been assembled");
    }
    return *matrix;
  }

  mpi::assembler<T> parts;
  std::optional<mpi::matrix<T>> matrix{};
  std::optional<mpi::solver<T>> solver{};
};

}  // namespace
}  // namespace stipple::detail::for_mpi

namespace st = stipple;
namespace for_mpi = stipple::detail::for_mpi;

struct stipple_mpi_world_object {
  st::mpi::communicator ranks;
};

struct stipple_mpi_distribution_object {
  st::mpi::distribution layout;
};

struct stipple_mpi_matrix_object {
  /// Runs body(typed_matrix) as one call of all the ranks.
  void together(const auto& body) {
    ranks.together([&] { std::visit(body, typed); });
  }

  st::mpi::communicator ranks;
  std::variant<for_mpi::typed_matrix<float>, for_mpi::typed_matrix<double>,
               for_mpi::typed_matrix<std::complex<float>>,
               for_mpi::typed_matrix<std::complex<double>>>
      typed;
};

stipple_status stipple_mpi_create_world(stipple_mpi_world* world, MPI_Comm ranks,
                                        const char* device) {
  return for_mpi::guarded(__func__, [&] {
    constexpr std::array<std::string_view, 3> names{"best", "cpu", "cuda"};
    const auto* const named = std::ranges::find(names, device == nullptr ? "" : device);
    const auto all = st::mpi::connect(ranks, static_cast<st::mpi::device>(named - names.begin()));
    all.together([&] { for_mpi::given("world", world); });
    *world = new stipple_mpi_world_object{all};
  });
}

stipple_status stipple_mpi_destroy_world(stipple_mpi_world world) {
  delete world;
  return stipple_status_success;
}

stipple_status stipple_mpi_get_device(stipple_mpi_world world, int* device) {
  return for_mpi::guarded(__func__, [&] {
    for_mpi::given("device", device) = for_mpi::given("world", world).ranks.context().device();
  });
}

stipple_status stipple_mpi_create_distribution(stipple_mpi_world world,
                                               stipple_mpi_distribution* distribution,
                                               int64_t count, const int64_t* indices) {
  return for_mpi::guarded(__func__, [&] {
    const st::mpi::communicator& ranks = for_mpi::given("world", world).ranks;
    ranks.together([&] { for_mpi::given("distribution", distribution); });
    // A rank that owns nothing may have no list.
    const bool is_listed = ranks.sum(indices == nullptr ? 0 : 1) > 0;
    ranks.together([&] {
      if (is_listed && (count < 0 || (count > 0 && indices == nullptr))) {
        throw st::error(st::errc::invalid_argument,
                        "count is negative, or indices is null though another rank has a list");
      }
    });
    *distribution = new stipple_mpi_distribution_object{
        is_listed
            ? st::mpi::distribution::from_indices(ranks, {indices, static_cast<std::size_t>(count)})
            : st::mpi::distribution::from_counts(ranks, count)};
  });
}

stipple_status stipple_mpi_destroy_distribution(stipple_mpi_distribution distribution) {
  delete distribution;
  return stipple_status_success;
}

stipple_status stipple_mpi_global_index(stipple_mpi_distribution distribution, int32_t local,
                                        int64_t* global) {
  return for_mpi::guarded(__func__, [&] {
    for_mpi::given("global", global) =
        for_mpi::given("distribution", distribution).layout.global_index(local);
  });
}

stipple_status stipple_mpi_create_matrix(stipple_mpi_matrix* mat, stipple_mpi_distribution rows,
                                         stipple_mpi_distribution cols, stipple_datatype type) {
  return for_mpi::guarded(__func__, [&] {
    const st::mpi::communicator& ranks = for_mpi::given("rows", rows).layout.ranks();
    const auto number = static_cast<double>(type);
    const bool is_same = ranks.largest(number) == -ranks.largest(-number);
    ranks.together([&] {
      for_mpi::given("mat", mat);
      for_mpi::given("cols", cols);
      if (!is_same || type < stipple_datatype_f32_r || type > stipple_datatype_f64_c) {
        throw st::error(st::errc::invalid_argument,
                        "type must be one of the four value types, and the same on all ranks");
      }
    });
    const auto make = [&]<class T>(T /*of_type*/) {
      *mat = new stipple_mpi_matrix_object{ranks,
                                           for_mpi::typed_matrix<T>{{rows->layout, cols->layout}}};
    };
    type == stipple_datatype_f32_r   ? make(float{})
    : type == stipple_datatype_f64_r ? make(double{})
    : type == stipple_datatype_f32_c ? make(std::complex<float>{})
                                     : make(std::complex<double>{});
  });
}

stipple_status stipple_mpi_destroy_matrix(stipple_mpi_matrix mat) {
  delete mat;
  return stipple_status_success;
}

stipple_status stipple_mpi_insert(stipple_mpi_matrix mat, int64_t count, const int64_t* rows,
                                  const int64_t* columns, const void* values) {
  return for_mpi::guarded(__func__, [&] {
    std::visit(
        [&]<class T>(for_mpi::typed_matrix<T>& a) {
          a.parts.insert(st::vector_view{rows, count}, st::vector_view{columns, count},
                         st::vector_view{static_cast<const T*>(values), count});
        },
        for_mpi::given("mat", mat).typed);
  });
}

stipple_status stipple_mpi_assemble(stipple_mpi_matrix mat) {
  return for_mpi::guarded(__func__, [&] {
    for_mpi::given("mat", mat).together([](auto& a) {
      a.matrix = a.matrix ? a.parts.refill() : a.parts.freeze();
      a.solver.reset();
    });
  });
}

stipple_status stipple_mpi_multiply(stipple_mpi_matrix mat, stipple_operation op, const void* alpha,
                                    const void* x, const void* beta, void* y,
                                    stipple_pointer_mode vectors) {
  return for_mpi::guarded(__func__, [&] {
    for_mpi::given("mat", mat).together([&]<class T>(const for_mpi::typed_matrix<T>& typed) {
      const st::mpi::matrix<T>& a = typed.assembled();
      const bool is_plain = op == stipple_operation_none;
      for_mpi::placed_vector<T> from("x", is_plain ? a.cols() : a.rows(), x, vectors);
      for_mpi::placed_vector<T> to("y", is_plain ? a.rows() : a.cols(), y, vectors);
      const auto number = std::min<unsigned>(op - stipple_operation_none, UINT8_MAX);
      a.multiply(
          from.view(), to.view(),
          {static_cast<st::mpi::op>(number), for_mpi::given("alpha", static_cast<const T*>(alpha)),
           for_mpi::given("beta", static_cast<const T*>(beta))});
      to.hand_back();
    });
  });
}

stipple_status stipple_mpi_set_up(stipple_mpi_matrix mat, const stipple_solve_options* options,
                                  int overlap) {
  return for_mpi::guarded(__func__, [&] {
    for_mpi::given("mat", mat).together([&]<class T>(for_mpi::typed_matrix<T>& a) {
      a.solver =
          st::mpi::solver<T>(a.assembled(), for_mpi::checked_options<T>(options),
                             overlap < 0 ? std::nullopt : std::optional(st::mpi::schwarz{overlap}));
    });
  });
}

stipple_status stipple_mpi_solve(stipple_mpi_matrix mat, const void* b, void* x,
                                 stipple_pointer_mode vectors, stipple_solve_report* report) {
  return for_mpi::guarded(__func__, [&] {
    for_mpi::given("mat", mat).together([&]<class T>(for_mpi::typed_matrix<T>& a) {
      if (!a.solver) {
        throw st::error(st::errc::invalid_argument,
                        "stipple_mpi_set_up must follow each assembly, before a solve");
      }
      stipple_solve_report& to = for_mpi::given("report", report);
      for_mpi::placed_vector<T> right("b", a.matrix->rows(), b, vectors);
      for_mpi::placed_vector<T> solution("x", a.matrix->cols(), x, vectors);
      to = for_mpi::report_of(a.solver->solve(right.view(), solution.view()));
      solution.hand_back();
    });
  });
}
