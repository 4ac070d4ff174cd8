# With ROAM_WHEEL_TORCH, `cmake --install` gives the folder that goes into the wheel: roam, and every
# library that it loads except PyTorch's.
add_library(roam_unused_lapack SHARED ${CMAKE_CURRENT_LIST_DIR}/unused_lapack.c)
add_dependencies(roam roam_unused_lapack)
install(TARGETS roam_unused_lapack LIBRARY DESTINATION lib)

install(CODE "
  set(CPACK_TEMPORARY_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}\")
  set(CPACK_ROAM_LIBRARIES [[${CPACK_ROAM_LIBRARIES}]])
  set(CPACK_ROAM_OBJDUMP [[${CMAKE_OBJDUMP}]])
  set(ROAM_PATCHELF [[${ROAM_PATCHELF}]])
  set(ROAM_STRIP [[${CMAKE_STRIP}]])
  set(ROAM_FOR_WHEEL ON)
  include([[${CMAKE_CURRENT_LIST_DIR}/BundleLibraries.cmake]])")
