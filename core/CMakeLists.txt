roam_library(roam_base FOLDER core/base
  SOURCES
    base/config/difference.cc
    base/config/document.cc
    base/config/finetune_config.cc
    base/config/key_error.cc
    base/config/optimiser_config.cc
    base/config/presets.cc
    base/config/run_config.cc
    base/config/settings.cc
    base/config/unknown_key.cc
    base/config/yaml.cc
    base/env/batched_env.cc
    base/env/conformance.cc
    base/env/random_play.cc
    base/env/spec.cc
    base/env/spec_json.cc
    base/formats/csv.cc
    base/formats/npy.cc
    base/formats/npz.cc
    base/formats/safetensors.cc
    base/formats/table.cc
    base/image/canvas.cc
    base/json.cc
    base/policy/architecture.cc
    base/policy/convolution_plan.cc
    base/policy/convolution_settings.cc
    base/policy/memory_plan.cc
    base/policy/memory_settings.cc
    base/policy/parameter_block.cc
    base/policy/policy_file.cc
    base/random.cc
    base/rollout/episodes.cc
    base/rollout/goal.cc
    base/rollout/plan.cc
    base/rollout/trajectories.cc
    base/system/files.cc
    base/system/log.cc
    base/system/machine.cc
    base/system/thread_pool.cc
    base/text.cc
  PUBLIC
    absl::crc32c absl::status absl::statusor absl::str_format absl::strings absl::synchronization
    absl::time nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE yaml-cpp::yaml-cpp ${GD_LIBRARY} ${ZIP_LIBRARY})
add_subdirectory(base/mdp)
set_source_files_properties(base/system/machine.cc
  PROPERTIES COMPILE_DEFINITIONS ROAM_VERSION="${PROJECT_VERSION}")
set(presets slope multigrid gridworld gridworld-200d mountain-car
  ant ant-xy humanoid humanoid-xyz hand-reach ant-stairs minigrid
  slope-fast multigrid-fast gridworld-fast gridworld-200d-fast mountain-car-fast
  ant-fast humanoid-fast hand-reach-fast ant-stairs-fast minigrid-fast
  mountain-car-maxent ant-maxent humanoid-maxent explore-slip)
list(TRANSFORM presets REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/configs/\\1.yaml")
roam_embed(roam_base presets.inc ${presets})

roam_library(roam_nn FOLDER core/nn
  SOURCES
    nn/action_head.cc
    nn/convolution.cc
    nn/device.cc
    nn/folding.cc
    nn/gru.cc
    nn/inputs.cc
    nn/mixture.cc
    nn/mlp.cc
    nn/network.cc
    nn/network_policy.cc
    nn/tensor_policy.cc
    nn/threading.cc
  PUBLIC roam_base LibTorch::LibTorch)

roam_library(roam_rpc FOLDER core/rpc
  SOURCES
    rpc/address.cc
    rpc/chunks.cc
    rpc/connection.cc
    rpc/messages.cc
    rpc/metrics.cc
    rpc/security.cc
    rpc/status.cc
  PUBLIC roam_base roam_proto prometheus-cpp::core
  PRIVATE OpenSSL::Crypto prometheus-cpp::pull)
