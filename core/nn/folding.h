#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/floats.h"
#include "core/base/policy/architecture.h"
#include "core/nn/mlp.h"

namespace roam {

// A narrower ReLU network that computes the same function on one batch of inputs.
//
// Over the box that holds the inputs, a unit of the first layer is always off, always on, or
// switches. The first kind contributes nothing. The second is affine, so all such units together
// fold into one pass-through unit per input. With few inputs that leaves a small part of the layer,
// and of the product after it, where nearly all the time goes. The algebra is exact.
//
// Threads: one caller at a time. Reusing one saves its allocations.
class FoldedMlp {
 public:
  // Folds if that saves enough, and tells whether it did. Only the arguments decide.
  absl::StatusOr<bool> Fold(const PolicyArchitecture& architecture,
                            std::span<const float> parameters, std::span<const float> inputs);

  // As Mlp's, once Fold() has agreed; the gradient is that of the original parameters.
  absl::Status Forward(std::span<const float> inputs, Mlp::Activations& activations) const;
  absl::Status Backward(const Mlp::Activations& activations, std::span<const float> by_result,
                        std::span<float> gradient);
  absl::Status Tangent(const Mlp::Activations& activations, std::span<const float> direction,
                       Floats& of_result);

 private:
  bool FindBox(std::span<const float> inputs);
  void ClassifyUnits();
  void SetAffine(std::span<const float> wide, int32_t unit, Floats& affine) const;
  void Merge(const Floats& affine, std::span<const float> wide, bool add);
  void Narrow(std::span<const float> wide, Floats& narrow) const;
  void BuildParameters();
  void AddUnfolded(std::span<float> gradient);

  std::span<const float> original_;
  std::vector<ParameterBlock> wide_;
  std::vector<ParameterBlock> narrow_;
  int64_t inputs_ = 0;
  int64_t units_ = 0;
  int64_t next_units_ = 0;

  std::vector<float> corner_;  // The inputs' minimum. The pass-through units give input - corner.
  std::vector<float> far_corner_;
  std::vector<int32_t> switching_;
  std::vector<int32_t> always_on_;
  // [inputs + 1, units]: each always-on unit in terms of the pass-through units and 1; else zero.
  Floats affine_;
  Floats merged_;  // [inputs + 1, next units]: likewise for the next layer, or its derivative.
  Floats parameters_;
  Floats gradient_;  // Or a direction.
};

}  // namespace roam
