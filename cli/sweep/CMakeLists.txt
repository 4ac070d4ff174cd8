target_sources(roam_cli PRIVATE
  changes.cc
  check.cc
  command.cc
  job.cc
  misplaced.cc
  names.cc
  plan.cc
  runner.cc
  shipped.cc
  source.cc
  sweep.cc
  variants.cc)

file(GLOB sweeps CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/sweeps/*.yaml)
roam_embed(roam_cli sweeps.inc ${sweeps})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/sweeps DESTINATION ${CMAKE_INSTALL_DATADIR}/roam)
