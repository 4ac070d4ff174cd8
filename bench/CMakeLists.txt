find_package(benchmark CONFIG REQUIRED)

roam_library(roam_benchmarks FOLDER bench EXCEPT ^main.cc
  PUBLIC roam_cli benchmark::benchmark
  PRIVATE mujoco::mujoco nanoflann::nanoflann ${FAISS_LIBRARY})
set_property(SOURCE robots.cc
  PROPERTY COMPILE_DEFINITIONS ROAM_ENVPOOL_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/envpool_ant.py")

add_executable(roam_bench main.cc)
target_link_libraries(roam_bench PRIVATE roam_benchmarks)
add_dependencies(roam_bench roam)
