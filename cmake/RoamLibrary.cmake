# roam_sources(TARGET files...) adds sources, and compiles those of each folder as one unit. Most of
# a file's time goes to templates that its neighbours instantiate too.
function(roam_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE relative)
    cmake_path(GET relative PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# roam_library(NAME FOLDER dir [EXCEPT regex] [PUBLIC ...] [PRIVATE ...])
#
# A static library of every .cc file under FOLDER whose path there does not match EXCEPT. Its headers
# are included by their path from the repository root. That root is on no include path: each target
# exposes a tree with a link to its own folder alone, so including a layer that a target does not
# link fails to compile.
function(roam_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FOLDER;EXCEPT" "PUBLIC;PRIVATE")
  set(folder ${PROJECT_SOURCE_DIR}/${arg_FOLDER})
  set(tree ${CMAKE_BINARY_DIR}/include/${name})
  cmake_path(GET arg_FOLDER PARENT_PATH parent)
  file(MAKE_DIRECTORY ${tree}/${parent})
  file(CREATE_LINK ${folder} ${tree}/${arg_FOLDER} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.cc)
  if(arg_EXCEPT)
    list(FILTER sources EXCLUDE REGEX ${arg_EXCEPT})
  endif()
  list(TRANSFORM sources PREPEND ${folder}/)

  add_library(${name} STATIC)
  roam_sources(${name} ${sources})
  target_include_directories(${name} PUBLIC ${tree})
  target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()
