#pragma once

#include <cstdint>
#include <vector>

#include "core/base/env/space.h"
#include "core/base/floats.h"
#include "core/base/policy/convolution_plan.h"

namespace roam {

enum class Distribution : uint8_t { kGaussian, kCategorical };
enum class Activation : uint8_t { kRelu, kTanh };

// All that is needed to run a policy, but for its parameters.
struct PolicyArchitecture {
  int observation_width = 0;
  int observation_choices = 0;  // If positive, the observation is an index, which enters one-hot.
  ConvolutionPlan convolution = {};  // Comes before the linear layers, if it has stages.
  std::vector<int> hidden = {};
  Activation activation = Activation::kRelu;
  Distribution distribution = Distribution::kGaussian;
  int outputs = 0;  // Action axes, or choices.

  // Gaussian for a box of actions, categorical for a discrete space. Only images take `stages`.
  static PolicyArchitecture For(const Space& observation, const Space& action,
                                std::vector<int> hidden, Activation activation,
                                std::vector<ConvolutionStage> stages = {});

  // InvalidArgument if this policy was made for other spaces.
  absl::Status CheckFit(const Space& observation, const Space& action) const;

  bool gaussian() const { return distribution == Distribution::kGaussian; }
  int action_width() const { return gaussian() ? outputs : 1; }

  bool convolutional() const { return !convolution.stages.empty(); }
  // What the first linear layer reads.
  int64_t LinearInputs() const;
  // Floats that a backward pass needs of each step.
  int64_t ActivationsPerStep() const;

  // The convolution's blocks, each linear layer's weight [out, in] and bias, then a Gaussian's
  // log_std.
  std::vector<ParameterBlock> Layout() const;
  int64_t ParameterCount() const;

  bool operator==(const PolicyArchitecture&) const = default;
};

struct PolicyWeights {
  PolicyArchitecture architecture;
  Floats parameters;
  bool operator==(const PolicyWeights&) const = default;
};

// Xavier-uniform weights and biases in ±1/sqrt(fan-in).
PolicyWeights InitialWeights(const PolicyArchitecture& architecture, double log_std, uint64_t seed);

inline constexpr int kMaxLayers = 64;
inline constexpr int kMaxKernel = 64;
inline constexpr int kMaxLayerWidth = 1 << 16;

}  // namespace roam
