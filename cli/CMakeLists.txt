roam_library(roam_cli FOLDER cli EXCEPT ^main.cc
  PUBLIC roam_study roam_tabular
  PRIVATE CLI11::CLI11)
# Nothing here is hot, and it compiles much sooner so.
target_compile_options(roam_cli PRIVATE -O1)

add_executable(roam main.cc)
target_link_libraries(roam PRIVATE roam_cli absl::log_globals absl::log_initialize)
install(TARGETS roam)
