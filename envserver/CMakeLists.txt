roam_library(roam_envserver FOLDER envserver
  PUBLIC roam_base roam_rpc
  PRIVATE mujoco::mujoco ${CMAKE_DL_LIBS})
# GCC mistakes the inlined destructors of the mazes for bad calls of delete.
target_compile_options(roam_envserver PRIVATE -Wno-free-nonheap-object)
set(models ant ant-body hand humanoid stairs-down stairs-up)
list(TRANSFORM models REPLACE "(.+)" "${CMAKE_CURRENT_SOURCE_DIR}/mujoco/models/\\1.xml")
roam_embed(roam_envserver models.inc ${models})
