#include <utility>

#include <ATen/Context.h>
#include <torch/csrc/autograd/autograd.h>

#include "core/base/status.h"
#include "core/nn/tensor_policy.h"
#include "core/nn/threading.h"
#include "core/nn/torch_interop.h"
#include "learner/optimise/pass.h"

namespace roam {
namespace {

at::Tensor PullBack(const at::Tensor& result, const at::Tensor& by_result, const at::Tensor& source,
                    bool differentiable = false) {
  return torch::autograd::grad({result}, {source}, {by_result}, /*retain_graph=*/true,
                               differentiable)[0];
}

class TensorPass final : public Pass {
 public:
  TensorPass(PolicyArchitecture architecture, Device device)
      : architecture_(std::move(architecture)), device_(device) {
    at::globalContext().setAllowTF32CuBLAS(false);
  }

  absl::StatusOr<std::span<const float>> Forward(std::span<const float> parameters,
                                                 StepInputs inputs) override {
    ROAM_RETURN_IF_ERROR(OnDevice([&] {
      pulled_back_ = at::Tensor();
      parameters_ = Upload(parameters, {std::ssize(parameters)}, device_).requires_grad_();
      outputs_ = TensorOutputs(
          architecture_, parameters_,
          Upload(inputs.rows, {std::ssize(inputs.fresh), architecture_.InputWidth()}, device_),
          inputs.fresh);
      downloaded_ = Download<Floats>(outputs_.detach());
    }));
    return downloaded_;
  }

  absl::Status Backward(std::span<const float> by_outputs, std::span<float> gradient) override {
    return OnDevice([&] {
      Borrow(gradient.data(), {std::ssize(gradient)})
          .add_(
              PullBack(outputs_, Upload(by_outputs, outputs_.sizes(), device_), parameters_).cpu());
    });
  }

  // The backward pass is linear in what it is given, so its own backward pass is the tangent.
  absl::Status Tangent(std::span<const float> direction, Floats& of_outputs) override {
    return OnDevice([&] {
      if (!pulled_back_.defined()) {
        probe_ = outputs_.detach().new_zeros(outputs_.sizes()).requires_grad_();
        pulled_back_ = PullBack(outputs_, probe_, parameters_, /*differentiable=*/true);
      }
      of_outputs = Download<Floats>(
          PullBack(pulled_back_, Upload(direction, {std::ssize(direction)}, device_), probe_));
    });
  }

 private:
  template <typename Work>
  static absl::Status OnDevice(const Work& work) {
    ComputeOnThisThreadOnly();
    return Catching("LibTorch", [&] {
      work();
      return absl::OkStatus();
    });
  }

  PolicyArchitecture architecture_;
  Device device_;
  at::Tensor parameters_;
  at::Tensor outputs_;
  at::Tensor probe_;
  at::Tensor pulled_back_;
  Floats downloaded_;
};

}  // namespace

std::unique_ptr<Pass> MakeTensorPass(const PolicyArchitecture& architecture, Device device) {
  return std::make_unique<TensorPass>(architecture, device);
}

}  // namespace roam
