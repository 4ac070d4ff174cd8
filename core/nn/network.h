#pragma once

#include <optional>
#include <span>

#include "absl/status/status.h"
#include "core/base/policy/architecture.h"
#include "core/nn/convolution.h"
#include "core/nn/gru.h"
#include "core/nn/inputs.h"
#include "core/nn/mlp.h"

namespace roam {

// From inputs to what an action head reads: a convolution and a GRU if the architecture has them,
// then the linear layers. What the convolution does not read passes it by, and the GRU's state
// joins its inputs.
//
// Threads: immutable.
class Network {
 public:
  struct Activations {
    Convolution::Activations convolution;
    Gru::Activations gru;
    Mlp::Activations linear;

    std::span<const float> outputs() const {
      return linear.empty() ? std::span<const float>() : linear.back();
    }
  };

  explicit Network(const PolicyArchitecture& architecture);

  // `carried` is as for Gru::Forward().
  absl::Status Forward(std::span<const float> parameters, StepInputs inputs,
                       Activations& activations, std::span<float> carried = {}) const;

  // These two follow a Forward() of the same parameters and consecutive steps. The first adds to
  // `gradient`; the second gives the outputs' derivative along `direction` in the parameters.
  absl::Status Backward(std::span<const float> parameters, StepInputs inputs,
                        const Activations& activations, std::span<const float> by_outputs,
                        std::span<float> gradient) const;
  absl::Status Tangent(std::span<const float> parameters, StepInputs inputs,
                       const Activations& activations, std::span<const float> direction,
                       Floats& of_outputs) const;

 private:
  bool plain() const { return !architecture_.convolutional() && !gru_; }

  PolicyArchitecture architecture_;
  Convolution convolution_;
  std::optional<Gru> gru_;
  Mlp linear_;
};

}  // namespace roam
