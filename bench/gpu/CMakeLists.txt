# The numerical part of the learner and a check of it, with nothing but LibTorch and Abseil.
# bench/gpu_check builds it.
cmake_minimum_required(VERSION 3.22)
project(roam_gpu_check LANGUAGES CXX)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
include(${root}/cmake/Options.cmake)
include(${root}/cmake/LibTorch.cmake)
find_package(Threads REQUIRED)
find_package(absl CONFIG REQUIRED)

# Slowest first, so that the cores finish together.
set(numerics
  learner/tensor/tensor_engine.cc
  learner/tensor/exact_neighbours.cc
  learner/tensor/tensor_estimator.cc
  learner/tensor/tensor_search.cc
  learner/tensor/tensor_pass.cc
  learner/tensor/point_sets.cc
  learner/tensor/host_estimator.cc
  core/nn/folding.cc
  core/nn/mlp.cc
  core/nn/tensor_policy.cc
  core/base/policy/architecture.cc
  core/base/policy/convolution_plan.cc
  core/base/policy/memory_plan.cc
  core/base/policy/parameter_block.cc
  core/base/random.cc
  core/base/rollout/trajectories.cc
  core/base/system/thread_pool.cc
  core/nn/action_head.cc
  core/nn/convolution.cc
  core/nn/device.cc
  core/nn/gru.cc
  core/nn/inputs.cc
  core/nn/network.cc
  core/nn/network_policy.cc
  core/nn/threading.cc
  learner/entropy/count_estimator.cc
  learner/entropy/importance_weights.cc
  learner/entropy/knn_estimator.cc
  learner/entropy/particles.cc
  learner/entropy/risk.cc
  learner/knn/search.cc
  learner/optimise/host_pass.cc
  learner/optimise/natural_gradient.cc
  learner/optimise/runner.cc
  learner/update/adam.cc
  learner/update/cpu_engine.cc
  learner/update/gradient_sum.cc
  learner/update/trust_region.cc)
list(TRANSFORM numerics PREPEND ${root}/)

add_executable(gpu_check ${numerics} check.cc reward_parts.cc)
target_include_directories(gpu_check PRIVATE ${root})
target_link_libraries(gpu_check PRIVATE
  LibTorch::LibTorch absl::status absl::statusor absl::str_format absl::strings Threads::Threads)
