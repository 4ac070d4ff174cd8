find_package(Eigen3 CONFIG REQUIRED)
find_package(highs CONFIG REQUIRED)
find_package(osqp CONFIG REQUIRED)
# HiGHS asks its users for -fPIC, which they do not need and the linter's precompiled header lacks.
set_property(TARGET highs::highs PROPERTY INTERFACE_POSITION_INDEPENDENT_CODE)

roam_library(roam_tabular FOLDER tabular
  SOURCES
    chain/distribution.cc
    chain/mixing.cc
    chain/policy.cc
    chain/structure.cc
    learn/experiment.cc
    learn/explorer.cc
    learn/goal_task.cc
    learn/transition_counts.cc
    linear/highs.cc
    linear/lu.cc
    linear/normal_equations.cc
    linear/osqp.cc
    solve/dual.cc
    solve/flow_problem.cc
    solve/interior_point.cc
    solve/maxent.cc
    solve/newton_system.cc
    solve/planners.cc
    solve/policy_variables.cc
    solve/solve.cc
    solve/surrogates.cc
    trial/exact.cc
    trial/history_graph.cc
    trial/markov_search.cc
    trial/sampled.cc
    trial/tree_search.cc
    trial/trial.cc
  PUBLIC roam_base absl::flat_hash_map
  # Both solvers export a csc_copy, and the first one's is used by both. OSQP crashes on the other's;
  # HiGHS needs its own only for PDLP, which roam never asks for.
  PRIVATE Eigen3::Eigen osqp::osqp highs::highs)
