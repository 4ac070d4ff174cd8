roam_library(roam_cli FOLDER cli EXCEPT ^main.cc
  PUBLIC roam_actor roam_envserver roam_learner roam_tabular
  PRIVATE CLI11::CLI11)
add_subdirectory(report)
# Nothing here is hot, and it compiles much sooner so.
target_compile_options(roam_cli PRIVATE -O1)

file(GLOB sweeps CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/sweeps/*.yaml)
roam_embed(roam_cli sweeps.inc ${sweeps})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/sweeps DESTINATION ${CMAKE_INSTALL_DATADIR}/roam)

add_executable(roam main.cc)
target_link_libraries(roam PRIVATE roam_cli absl::log_globals absl::log_initialize)
install(TARGETS roam)
