// The ways in which PETSc is run, and what comes of one.
#pragma once

#include <string>
#include <vector>

namespace stipple::bench {

struct petsc_variant {
  const char* name;
  std::string options;
};

/// Those that tend to be fastest come first, since they set the others' limit.
inline std::vector<petsc_variant> petsc_variants() {
  // Sparser coarse levels, as is usual in three dimensions, and one sweep each way.
  const std::string hmis =
      "-pc_type hypre -pc_hypre_boomeramg_coarsen_type HMIS -pc_hypre_boomeramg_interp_type ext+i "
      "-pc_hypre_boomeramg_P_max 4 -pc_hypre_boomeramg_no_CF "
      "-pc_hypre_boomeramg_relax_type_down l1-Gauss-Seidel "
      "-pc_hypre_boomeramg_relax_type_up backward-l1-Gauss-Seidel";
  const std::string sor =
      "-pc_type gamg -mg_levels_ksp_type richardson -mg_levels_pc_type sor -mg_levels_ksp_max_it 1";
  return {{"petsc_hypre_aggressive", hmis + " -pc_hypre_boomeramg_agg_nl 1"},
          {"petsc_gamg_sor", sor},
          {"petsc_gamg_unsmoothed", sor + " -pc_gamg_agg_nsmooths 0"},
          {"petsc_hypre_hmis", hmis},
          {"petsc_gamg", "-pc_type gamg"},
          {"petsc_hypre", "-pc_type hypre"}};
}

struct petsc_outcome {
  /// With the setup.
  double us = 0;
  double setup_us = 0;
  int iterations = 0;
};

/// The exit status of a solve that outlasts its limit.
inline constexpr int petsc_late_status = 124;

}  // namespace stipple::bench
