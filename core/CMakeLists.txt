roam_library(roam_base FOLDER core/base
  PUBLIC
    absl::crc32c absl::status absl::statusor absl::str_format absl::strings absl::synchronization
    absl::time nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE yaml-cpp::yaml-cpp ${FONTCONFIG_LIBRARY} ${GD_LIBRARY} ${ICONV_LIBRARY} ${ZIP_LIBRARY})
find_file(ROAM_FONT_FILE DejaVuSans.ttf HINTS ${CMAKE_PREFIX_PATH} PATH_SUFFIXES fonts REQUIRED)
set_source_files_properties(base/image/fonts.cc PROPERTIES
  COMPILE_DEFINITIONS ROAM_FONT_FILE="${ROAM_FONT_FILE}" OBJECT_DEPENDS ${ROAM_FONT_FILE})
set_source_files_properties(base/system/machine.cc
  PROPERTIES COMPILE_DEFINITIONS ROAM_VERSION="${PROJECT_VERSION}")
set(presets slope multigrid gridworld gridworld-200d mountain-car
  ant ant-xy humanoid humanoid-xyz hand-reach ant-stairs minigrid
  slope-fast multigrid-fast gridworld-fast gridworld-200d-fast mountain-car-fast
  ant-fast humanoid-fast hand-reach-fast ant-stairs-fast minigrid-fast
  mountain-car-maxent ant-maxent humanoid-maxent explore-slip point-maze)
list(TRANSFORM presets REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/configs/\\1.yaml")
roam_embed(roam_base presets.inc ${presets})

roam_library(roam_nn FOLDER core/nn PUBLIC roam_base LibTorch::LibTorch PRIVATE ${CMAKE_DL_LIBS})

roam_library(roam_rpc FOLDER core/rpc
  PUBLIC roam_base roam_proto prometheus-cpp::core
  PRIVATE OpenSSL::Crypto prometheus-cpp::pull)
