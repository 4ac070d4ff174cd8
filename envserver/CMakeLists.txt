roam_library(roam_envserver FOLDER envserver
  SOURCES
    classic/mountain_car.cc
    cmp_class.cc
    grid/border.cc
    grid/cell_map.cc
    grid/gridworld.cc
    grid/slope_grid.cc
    local_envs.cc
    service.cc
    slot_batch.cc
  PUBLIC roam_base roam_rpc)
