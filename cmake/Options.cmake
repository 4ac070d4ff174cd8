option(ROAM_CUDA "Link the CUDA builds of LibTorch and FAISS" OFF)
set(ROAM_WHEEL_TORCH "" CACHE PATH "The torch package that the wheel links to; see ./run wheel")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})

# Binaries find their libraries without an activated environment, also once installed.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# Without fused multiply-adds, roam's own arithmetic rounds alike wherever it is inlined.
add_compile_options(-Wall -Wextra -ffp-contract=off -fno-math-errno -fvect-cost-model=dynamic)
# So that where the checkout lies changes no object, and ccache serves every checkout.
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
# Collecting its garbage later saves the compiler a fifth of its time.
add_compile_options(--param=ggc-min-heapsize=786432)
add_link_options(-Wl,--build-id)

set(ROAM_SANITIZER "" CACHE STRING "address or thread; see ./run sanitize")
if(ROAM_SANITIZER)
  set(sanitize -fsanitize=${ROAM_SANITIZER})
  if(ROAM_SANITIZER STREQUAL address)
    list(APPEND sanitize -fsanitize=undefined -U__has_feature)
  endif()
  # Told of a sanitizer, the libraries' headers would lay their types out unlike their binaries.
  add_compile_options(${sanitize} -fno-sanitize-recover=undefined
    -U__SANITIZE_ADDRESS__ -U__SANITIZE_THREAD__ -g1 -w)
  add_link_options(${sanitize})
  # Less inlining keeps the stacks readable, and builds much faster.
  set(CMAKE_CXX_FLAGS_RELEASE "-Og -DNDEBUG")
endif()
