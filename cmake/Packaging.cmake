# `cpack` makes an archive that runs wherever it is unpacked: what `cmake --install` gives, and the
# libraries that BundleLibraries.cmake adds.
set(CPACK_GENERATOR TGZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_FILE_NAME roam-${PROJECT_VERSION}-linux-x86_64)
set(CPACK_PACKAGE_CHECKSUM SHA256)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/BundleLibraries.cmake)

# CPack's scripts see only variables that are named so.
cmake_path(GET FAISS_LIBRARY PARENT_PATH CPACK_ROAM_LIBRARIES)
set(CPACK_ROAM_OBJDUMP ${CMAKE_OBJDUMP})
set(CPACK_ROAM_CUDA ${ROAM_CUDA})
include(CPack)
