roam_library(roam_study FOLDER study PUBLIC roam_launch)
add_subdirectory(report)
# Nothing here is hot, and it compiles much sooner so.
target_compile_options(roam_study PRIVATE -O1)

file(GLOB sweeps CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/sweeps/*.yaml)
roam_embed(roam_study sweeps.inc ${sweeps})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/sweeps DESTINATION ${CMAKE_INSTALL_DATADIR}/roam)
