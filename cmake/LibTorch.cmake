# Defines LibTorch::LibTorch. LibTorch's own package file is not used: on a CUDA build it demands
# nvcc, which roam does not need.
add_library(LibTorch::LibTorch INTERFACE IMPORTED)

if(ROAM_WHEEL_TORCH)
  # Its include folder also has an old Protobuf, which must not hide gRPC's.
  set(LIBTORCH_INCLUDE_DIR ${CMAKE_BINARY_DIR}/include/libtorch)
  file(MAKE_DIRECTORY ${LIBTORCH_INCLUDE_DIR})
  foreach(folder ATen c10 caffe2 torch)
    file(CREATE_LINK ${ROAM_WHEEL_TORCH}/include/${folder} ${LIBTORCH_INCLUDE_DIR}/${folder} SYMBOLIC)
  endforeach()
  set(LIBTORCH_CPU ${ROAM_WHEEL_TORCH}/lib/libtorch_cpu.so)
  set(LIBTORCH_C10 ${ROAM_WHEEL_TORCH}/lib/libc10.so)
else()
  find_path(LIBTORCH_INCLUDE_DIR ATen/ATen.h REQUIRED)
  find_library(LIBTORCH_CPU torch_cpu REQUIRED)
  find_library(LIBTORCH_C10 c10 REQUIRED)
  # The kernels call LibTorch's own BLAS, which PyPI's build has inside.
  find_library(LIBTORCH_BLAS mkl_intel_lp64 REQUIRED)
endif()
target_include_directories(LibTorch::LibTorch INTERFACE ${LIBTORCH_INCLUDE_DIR})
target_link_libraries(LibTorch::LibTorch INTERFACE ${LIBTORCH_CPU} ${LIBTORCH_C10} ${LIBTORCH_BLAS})

if(ROAM_CUDA)
  find_library(LIBTORCH_CUDA torch_cuda REQUIRED)
  find_library(LIBTORCH_C10_CUDA c10_cuda REQUIRED)
  # No symbol of it is named, but loading it is what registers the CUDA kernels.
  target_link_libraries(LibTorch::LibTorch INTERFACE
    -Wl,--push-state,--no-as-needed ${LIBTORCH_CUDA} ${LIBTORCH_C10_CUDA} -Wl,--pop-state)
endif()
if(ROAM_CUDA OR ROAM_WHEEL_TORCH)
  # NVIDIA's libraries are on the machine that runs roam, not always on the one that builds it.
  target_link_options(LibTorch::LibTorch INTERFACE LINKER:--allow-shlib-undefined)
endif()
