target_sources(roam_cli PRIVATE
  command.cc
  curves.cc
  learn.cc
  solve.cc
  trial.cc
  trial_output.cc)
target_link_libraries(roam_cli PUBLIC roam_tabular)
