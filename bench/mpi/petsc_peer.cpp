#include "mpi/peer.hpp"
#include "peers/petsc_calls.hpp"

namespace stipple::bench {
namespace {

void must(PetscErrorCode status) {
  if (status != 0) {
    throw std::runtime_error("PETSc failed");
  }
}

/// Over the caller's array.
std::shared_ptr<std::remove_pointer_t<Vec>> vector_over(std::span<const double> own) {
  Vec x = nullptr;
  must(VecCreateMPIWithArray(PETSC_COMM_WORLD, 1, static_cast<PetscInt>(own.size()), PETSC_DECIDE,
                             own.data(), &x));
  return {x, [](Vec done) { VecDestroy(&done); }};
}

class petsc_peer final : public distributed_peer {
 public:
  petsc_peer(const csr_view<double>& own, int own_cols) {
    must(PetscInitializeNoArguments());
    must(PetscPushErrorHandler(PetscReturnErrorHandler, nullptr));
    must(create_matrix(static_cast<PetscInt>(own.rows), own_cols, own.offsets, own.columns,
                       own.values, &a_));
  }
  petsc_peer(const petsc_peer&) = delete;
  petsc_peer& operator=(const petsc_peer&) = delete;
  ~petsc_peer() override {
    MatDestroy(&a_);
    PetscFinalize();
  }

  std::function<void()> product(std::span<const double> x, std::span<double> y) override {
    return [this, from = vector_over(x), to = vector_over(y)] {
      must(MatMult(a_, from.get(), to.get()));
    };
  }

  petsc_outcome solve(const std::string& options, std::span<const double> b,
                      std::span<double> x) override {
    must(MatSetOption(a_, MAT_SPD, PETSC_TRUE));
    must(PetscOptionsClear(nullptr));
    must(PetscOptionsInsertString(nullptr, options.c_str()));
    petsc_outcome outcome;
    must(set_up_and_solve(a_, vector_over(b).get(), vector_over(x).get(), outcome));
    return outcome;
  }

 private:
  Mat a_ = nullptr;
};

}  // namespace

std::unique_ptr<distributed_peer> petsc_with(const csr_view<double>& own_rows, int own_cols) {
  return std::make_unique<petsc_peer>(own_rows, own_cols);
}

}  // namespace stipple::bench
