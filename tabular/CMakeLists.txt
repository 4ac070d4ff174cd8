find_package(Eigen3 CONFIG REQUIRED)
find_package(highs CONFIG REQUIRED)
find_package(osqp CONFIG REQUIRED)
# HiGHS asks its users for -fPIC, which they do not need and the linter's precompiled header lacks.
set_property(TARGET highs::highs PROPERTY INTERFACE_POSITION_INDEPENDENT_CODE)

roam_library(roam_tabular FOLDER tabular
  PUBLIC roam_base absl::flat_hash_map
  # Both solvers export a csc_copy, and the first one's is used by both. OSQP crashes on the other's;
  # HiGHS needs its own only for PDLP, which roam never asks for.
  PRIVATE Eigen3::Eigen osqp::osqp highs::highs)
