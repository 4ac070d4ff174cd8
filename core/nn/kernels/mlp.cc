#include <utility>

#include "core/base/vectorised.h"
#include "core/nn/kernels/dense.h"

namespace roam {
namespace {

// Multiplies by the activation's slope, which its outputs tell.
ROAM_VECTORISED void ThroughActivation(Activation activation, std::span<const float> outputs,
                                       std::span<float> derivative) {
  float* __restrict values = derivative.data();
  if (activation == Activation::kRelu) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      const float value = values[i];
      values[i] = outputs[i] > 0 ? value : 0;
    }
  } else {
    for (size_t i = 0; i < outputs.size(); ++i) values[i] *= 1 - outputs[i] * outputs[i];
  }
}

// One operator for all the layers, with the bias and the ReLU in one sweep.
class MlpKernel final : public Kernel {
 public:
  MlpKernel(std::vector<Dense> layers, Activation activation)
      : layers_(std::move(layers)), activation_(activation) {}

  Tensor Forward(Values parameters, const Tensor& inputs) override {
    inputs_ = {inputs};
    for (size_t i = 0; i + 1 < layers_.size(); ++i) {
      inputs_.push_back(
          layers_[i].Forward(parameters, inputs_[i], activation_ == Activation::kRelu));
      if (activation_ == Activation::kTanh) inputs_.back().tanh_();
    }
    return layers_.back().Forward(parameters, inputs_.back());
  }

  Tensor Backward(Values parameters, const Tensor& grad_outputs, std::span<float> grad_parameters,
                  bool to_inputs) const override {
    Tensor grad = grad_outputs;
    for (size_t i = layers_.size(); i-- > 0;) {
      grad = layers_[i].Backward(parameters, inputs_[i], grad, grad_parameters, i > 0 || to_inputs);
      if (i > 0) ThroughActivation(activation_, Elements(inputs_[i]), Elements(grad));
    }
    return grad;
  }

  Tensor Tangent(Values parameters, Values d_parameters, const Tensor& d_inputs) const override {
    Tensor change = d_inputs;
    for (size_t i = 0; i < layers_.size(); ++i) {
      if (i > 0) ThroughActivation(activation_, Elements(inputs_[i]), Elements(change));
      change = layers_[i].Tangent(parameters, inputs_[i], d_parameters, change);
    }
    return change;
  }

 private:
  std::vector<Dense> layers_;
  Activation activation_;
  std::vector<Tensor> inputs_;  // Of each layer.
};

}  // namespace

std::unique_ptr<Kernel> MakeMlpKernel(std::vector<Dense> layers, Activation activation) {
  return std::make_unique<MlpKernel>(std::move(layers), activation);
}

std::unique_ptr<Kernel> MakeMlpKernel(std::span<const ParameterBlock> blocks,
                                      Activation activation) {
  return MakeMlpKernel(Dense::Of(blocks), activation);
}

}  // namespace roam
