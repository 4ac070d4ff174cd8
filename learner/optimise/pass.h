#pragma once

#include <memory>
#include <optional>
#include <span>

#include "absl/status/statusor.h"
#include "core/base/system/thread_pool.h"
#include "core/nn/device.h"
#include "core/nn/inputs.h"

namespace roam {

// Where networks are trained: by roam's own code on the pool's threads, or by autograd on a device.
struct Compute {
  ThreadPool* pool = nullptr;
  std::optional<Device> tensors = std::nullopt;
};

// Some rows on their way through a network, with the calls of Network. The arguments of Forward()
// must stay valid for the other two, which may be repeated.
//
// Threads: one caller at a time.
class Pass {
 public:
  virtual ~Pass() = default;

  // The outputs are valid until the next Forward().
  virtual absl::StatusOr<std::span<const float>> Forward(std::span<const float> parameters,
                                                         StepInputs inputs) = 0;
  virtual absl::Status Backward(std::span<const float> by_outputs, std::span<float> gradient) = 0;
  virtual absl::Status Tangent(std::span<const float> direction, Floats& of_outputs) = 0;
};

std::unique_ptr<Pass> MakeHostPass(const PolicyArchitecture& architecture);
std::unique_ptr<Pass> MakeTensorPass(const PolicyArchitecture& architecture, Device device);

}  // namespace roam
