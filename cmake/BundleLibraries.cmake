# Copies into an installed tree every library of the environment that roam loads, and their
# licences. The C library comes from the system. CPack runs it on the tree that it is about to
# archive, deploy/docker/bundle.sh for the image, and Wheel.cmake with ROAM_FOR_WHEEL.
cmake_policy(VERSION 3.25...4.3)
include(${CMAKE_CURRENT_LIST_DIR}/Licences.cmake)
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

set(provided "^ld-linux" "^lib(c|dl|m|pthread|resolv|rt|util)\\.so")
if(ROAM_FOR_WHEEL)
  # The user's PyTorch has these, or their routines.
  list(APPEND provided "^lib(c10|gomp|mkl_|torch)")
  set(kernels "")
endif()

set(CMAKE_OBJDUMP ${CPACK_ROAM_OBJDUMP})
file(GET_RUNTIME_DEPENDENCIES
  EXECUTABLES ${package}/bin/roam
  MODULES ${kernels} ${plugins}
  PRE_EXCLUDE_REGEXES ${provided}
  RESOLVED_DEPENDENCIES_VAR linked)
list(TRANSFORM linked REPLACE "(.+)/([^/]+)$" "${libraries}/\\2")

file(COPY ${plugins} DESTINATION ${package}/bin/mujoco_plugin)
# conda-forge's libraries already look for each other by relative paths.
file(RPATH_SET FILE ${package}/bin/roam NEW_RPATH "$ORIGIN/../lib")

if(ROAM_FOR_WHEEL)
  # A wheel cannot hold links, so each library gets the name that it is asked for by.
  foreach(library IN LISTS linked)
    cmake_path(GET library FILENAME name)
    execute_process(COMMAND_ERROR_IS_FATAL ANY
      COMMAND ${ROAM_STRIP} --strip-unneeded ${library} -o ${package}/lib/${name})
  endforeach()
  execute_process(COMMAND_ERROR_IS_FATAL ANY
    COMMAND ${ROAM_PATCHELF} --replace-needed libmkl_intel_lp64.so.2 libroam_unused_lapack.so
      --remove-needed libmkl_sequential.so.2 --remove-needed libmkl_core.so.2
      ${package}/lib/libfaiss.so)
else()
  file(COPY ${linked} ${kernels} DESTINATION ${package}/lib FOLLOW_SYMLINK_CHAIN)
endif()
copy_licences(${package} ${environment})
