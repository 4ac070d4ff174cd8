#include "core/base/status.h"
#include "core/nn/network.h"
#include "learner/optimise/pass.h"

namespace roam {
namespace {

class HostPass final : public Pass {
 public:
  explicit HostPass(const PolicyArchitecture& architecture) : network_(architecture) {}

  absl::StatusOr<std::span<const float>> Forward(std::span<const float> parameters,
                                                 StepInputs inputs) override {
    parameters_ = parameters;
    inputs_ = inputs;
    ROAM_RETURN_IF_ERROR(network_.Forward(parameters, inputs, activations_));
    return activations_.outputs();
  }

  absl::Status Backward(std::span<const float> by_outputs, std::span<float> gradient) override {
    return network_.Backward(parameters_, inputs_, activations_, by_outputs, gradient);
  }

  absl::Status Tangent(std::span<const float> direction, Floats& of_outputs) override {
    return network_.Tangent(parameters_, inputs_, activations_, direction, of_outputs);
  }

 private:
  Network network_;
  std::span<const float> parameters_;
  StepInputs inputs_;
  Network::Activations activations_;
};

}  // namespace

std::unique_ptr<Pass> MakeHostPass(const PolicyArchitecture& architecture) {
  return std::make_unique<HostPass>(architecture);
}

}  // namespace roam
