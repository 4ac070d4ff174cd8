roam_library(roam_learner FOLDER learner EXCEPT faiss_gpu_search
  PUBLIC roam_nn roam_rpc
  PRIVATE nanoflann::nanoflann ${FAISS_LIBRARY})

if(ROAM_CUDA)
  find_path(CUDA_INCLUDE_DIR cuda_runtime_api.h PATH_SUFFIXES targets/x86_64-linux/include REQUIRED)
  target_sources(roam_learner PRIVATE entropy/neighbours/faiss_gpu_search.cc)
  target_include_directories(roam_learner SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
  target_compile_definitions(roam_learner PUBLIC ROAM_FAISS_GPU)
endif()
