# Defines LibTorch::LibTorch. LibTorch's own package file is not used: on a CUDA build it demands
# nvcc, which roam does not need.
find_path(LIBTORCH_INCLUDE_DIR ATen/ATen.h REQUIRED)
find_library(LIBTORCH_CPU torch_cpu REQUIRED)
find_library(LIBTORCH_C10 c10 REQUIRED)

add_library(LibTorch::LibTorch INTERFACE IMPORTED)
target_include_directories(LibTorch::LibTorch INTERFACE ${LIBTORCH_INCLUDE_DIR})
target_link_libraries(LibTorch::LibTorch INTERFACE ${LIBTORCH_CPU} ${LIBTORCH_C10})
