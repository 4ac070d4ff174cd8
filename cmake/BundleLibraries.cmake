# Run by CPack on the tree that it is about to archive. Copies in every library of the environment
# that roam loads, and their licences. The C library comes from the system.
# deploy/docker/bundle.sh runs it too, on an installed copy.
cmake_policy(VERSION 3.25...4.3)
if(CPACK_ROAM_CUDA)
  message(FATAL_ERROR "only the CPU flavour can be packaged; use the CUDA image or ./run install")
endif()
set(package ${CPACK_TEMPORARY_DIRECTORY})
set(libraries ${CPACK_ROAM_LIBRARIES})
cmake_path(GET libraries PARENT_PATH environment)

# No ELF header names these. MKL loads the kernels that suit the processor, and roam loads MuJoCo's
# plugins.
file(GLOB kernels ${libraries}/libmkl_def.so.* ${libraries}/libmkl_mc*.so.*
  ${libraries}/libmkl_avx*.so.* ${libraries}/libmkl_vml_*.so.*)
file(GLOB plugins ${environment}/bin/mujoco_plugin/*.so)
if(NOT kernels OR NOT plugins)
  message(FATAL_ERROR "${environment} lacks MKL's kernels or MuJoCo's plugins")
endif()

set(CMAKE_OBJDUMP ${CPACK_ROAM_OBJDUMP})
file(GET_RUNTIME_DEPENDENCIES
  EXECUTABLES ${package}/bin/roam
  MODULES ${kernels} ${plugins}
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|pthread|resolv|rt|util)\\.so"
  RESOLVED_DEPENDENCIES_VAR linked)
list(TRANSFORM linked REPLACE "(.+)/([^/]+)$" "${libraries}/\\2")

file(COPY ${linked} ${kernels} DESTINATION ${package}/lib FOLLOW_SYMLINK_CHAIN)
file(COPY ${plugins} DESTINATION ${package}/bin/mujoco_plugin)
# conda-forge's libraries already look for each other by relative paths.
file(RPATH_SET FILE ${package}/bin/roam NEW_RPATH "$ORIGIN/../lib")

# Lists the conda packages that those files came from, and copies their licence texts.
set(notices ${package}/share/doc/roam/third-party)
file(WRITE ${notices}/packages.txt "")
file(GLOB bundled RELATIVE ${package} ${package}/lib/*)
file(GLOB records ${environment}/conda-meta/*.json)
foreach(path IN LISTS records)
  file(READ ${path} record)
  foreach(library IN LISTS bundled)
    string(FIND "${record}" "\"${library}\"" position)
    if(position EQUAL -1)
      continue()
    endif()
    foreach(key name version license extracted_package_dir)
      string(JSON ${key} ERROR_VARIABLE absent GET "${record}" ${key})
    endforeach()
    file(APPEND ${notices}/packages.txt "${name} ${version}: ${license}\n")
    if(EXISTS ${extracted_package_dir}/info/licenses)
      file(COPY ${extracted_package_dir}/info/licenses/ DESTINATION ${notices}/${name})
    endif()
    break()
  endforeach()
endforeach()
