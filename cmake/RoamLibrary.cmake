# roam_library(NAME FOLDER dir SOURCES ... [PUBLIC ...] [PRIVATE ...])
#
# A static library whose headers are included by their path from the repository root. That root is
# on no include path: each target exposes a tree with a link to its own folder alone, so including
# a layer that a target does not link fails to compile.
function(roam_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FOLDER" "SOURCES;PUBLIC;PRIVATE")
  set(tree ${CMAKE_BINARY_DIR}/include/${name})
  cmake_path(GET arg_FOLDER PARENT_PATH parent)
  file(MAKE_DIRECTORY ${tree}/${parent})
  file(CREATE_LINK ${ROAM_ROOT}/${arg_FOLDER} ${tree}/${arg_FOLDER} SYMBOLIC)

  add_library(${name} STATIC ${arg_SOURCES})
  target_include_directories(${name} PUBLIC ${tree})
  target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH ROAM_ROOT)
