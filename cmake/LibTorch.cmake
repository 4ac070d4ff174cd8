# Defines LibTorch::LibTorch. LibTorch's own package file is not used: on a CUDA build it demands
# nvcc, which roam does not need.
find_path(LIBTORCH_INCLUDE_DIR ATen/ATen.h REQUIRED)
find_library(LIBTORCH_CPU torch_cpu REQUIRED)
find_library(LIBTORCH_C10 c10 REQUIRED)

add_library(LibTorch::LibTorch INTERFACE IMPORTED)
target_include_directories(LibTorch::LibTorch INTERFACE ${LIBTORCH_INCLUDE_DIR})
target_link_libraries(LibTorch::LibTorch INTERFACE ${LIBTORCH_CPU} ${LIBTORCH_C10})

if(ROAM_CUDA)
  find_library(LIBTORCH_CUDA torch_cuda REQUIRED)
  find_library(LIBTORCH_C10_CUDA c10_cuda REQUIRED)
  # No symbol of it is named, but loading it is what registers the CUDA kernels.
  target_link_libraries(LibTorch::LibTorch INTERFACE
    -Wl,--push-state,--no-as-needed ${LIBTORCH_CUDA} ${LIBTORCH_C10_CUDA} -Wl,--pop-state)
  # The driver's library is on the machine that runs roam, not always on the one that builds it.
  target_link_options(LibTorch::LibTorch INTERFACE LINKER:--allow-shlib-undefined)
endif()
