find_package(benchmark CONFIG REQUIRED)

roam_library(roam_benchmarks FOLDER bench
  SOURCES
    fleet.cc
    floor.cc
    kernels.cc
    learner_process.cc
    neighbour_baselines.cc
    robots.cc
    simulated_actor.cc
    tabular.cc
    trainings.cc
    whole_runs.cc
  PUBLIC roam_cli benchmark::benchmark
  PRIVATE mujoco::mujoco nanoflann::nanoflann ${FAISS_LIBRARY})
set_property(SOURCE robots.cc
  PROPERTY COMPILE_DEFINITIONS ROAM_ENVPOOL_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/envpool_ant.py")

add_executable(roam_bench main.cc)
target_link_libraries(roam_bench PRIVATE roam_benchmarks)
add_dependencies(roam_bench roam)

# Also built here, so that CI compiles and lints what bench/gpu_check builds on its own.
roam_library(roam_gpu_parts FOLDER bench/gpu SOURCES gpu/reward_parts.cc PUBLIC roam_learner)
add_executable(roam_gpu_check gpu/check.cc)
target_link_libraries(roam_gpu_check PRIVATE roam_gpu_parts)
