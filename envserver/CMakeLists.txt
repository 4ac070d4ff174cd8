roam_library(roam_envserver FOLDER envserver
  SOURCES
    classic/mountain_car.cc
    cmp_class.cc
    evaluation_settings.cc
    grid/border.cc
    grid/cell_map.cc
    grid/gridworld.cc
    grid/random_goal.cc
    grid/slope_grid.cc
    local_envs.cc
    minigrid/maze.cc
    minigrid/minigrid.cc
    minigrid/painter.cc
    minigrid/thesis_mazes.cc
    minigrid/walker.cc
    mujoco/dynamics.cc
    mujoco/engine.cc
    mujoco/fallen_starts.cc
    mujoco/feature_table.cc
    mujoco/model_files.cc
    mujoco/quantities.cc
    mujoco/ray_caster.cc
    mujoco/robot_domain.cc
    mujoco/robot_simulation.cc
    mujoco/robot_tasks.cc
    mujoco/robots.cc
    service.cc
    slot_batch.cc
    tasks.cc
  PUBLIC roam_base roam_rpc
  PRIVATE mujoco::mujoco ${CMAKE_DL_LIBS})
add_subdirectory(finite)
set(models ant ant-body hand humanoid stairs-down stairs-up)
list(TRANSFORM models REPLACE "(.+)" "${CMAKE_CURRENT_SOURCE_DIR}/mujoco/models/\\1.xml")
roam_embed(roam_envserver models.inc ${models})
