roam_library(roam_cli FOLDER cli
  SOURCES
    arguments.cc
    commands/check_env.cc
    commands/collect.cc
    commands/entropy.cc
    commands/eval.cc
    commands/eval_output.cc
    commands/list.cc
    commands/network.cc
    commands/render.cc
    commands/services.cc
    commands/status.cc
    commands/train.cc
    envs/env_access.cc
    envs/env_site.cc
    envs/opened_run.cc
    output.cc
    process/child.cc
    process/local_actors.cc
    process/signals.cc
    progress.cc
    render/film.cc
    render/top_down.cc
    security.cc
    training.cc
  PUBLIC roam_actor roam_envserver roam_learner
  PRIVATE CLI11::CLI11)
add_subdirectory(report)
add_subdirectory(sweep)
add_subdirectory(tabular)

add_executable(roam main.cc)
target_link_libraries(roam PRIVATE roam_cli absl::log_globals absl::log_initialize)
install(TARGETS roam)
