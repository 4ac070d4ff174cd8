#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "core/nn/device.h"
#include "learner/tensor/tensor_search.h"
#include "learner/update/engine.h"

namespace roam {

struct TensorOptions {
  Device device;
  // The most elements of one temporary tensor, if not the device's usual number.
  std::optional<int64_t> chunk_elements = std::nullopt;
  // Hears of the new limit whenever running out of memory lowers it.
  std::function<void(int64_t)> on_smaller_chunks = [](int64_t) {};
};

// Keeps an epoch on one device, batched over the groups: the batch goes up once, and the host waits
// once a step, for the two numbers of its StepScore. Made for CUDA, and the same code on the CPU.
std::unique_ptr<UpdateEngine> MakeTensorEngine(UpdateEngine::Options options,
                                               const TensorOptions& tensors,
                                               std::unique_ptr<TensorSearch> search);

}  // namespace roam
