#pragma once

#include <span>

#include "absl/status/status.h"
#include "core/base/policy/architecture.h"
#include "core/nn/convolution.h"
#include "core/nn/mlp.h"

namespace roam {

// From observations to what an action head reads: a one-hot encoding or a convolution if the
// architecture has one, then the linear layers.
//
// Threads: immutable.
class Network {
 public:
  struct Activations {
    Convolution::Activations convolution;
    Mlp::Activations linear;

    std::span<const float> outputs() const {
      return linear.empty() ? std::span<const float>() : linear.back();
    }
  };

  explicit Network(const PolicyArchitecture& architecture);

  // InvalidArgument on an index that is not among the observation's choices.
  absl::Status Forward(std::span<const float> parameters, std::span<const float> observations,
                       Activations& activations) const;

  // Adds to `gradient`, after a Forward() of the same arguments.
  absl::Status Backward(std::span<const float> parameters, std::span<const float> observations,
                        const Activations& activations, std::span<const float> by_outputs,
                        std::span<float> gradient) const;

 private:
  absl::Status OneHot(std::span<const float> indices, Floats& rows) const;

  PolicyArchitecture architecture_;
  Convolution convolution_;
  Mlp linear_;
};

}  // namespace roam
