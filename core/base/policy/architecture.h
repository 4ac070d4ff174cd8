#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/base/env/space.h"
#include "core/base/floats.h"
#include "core/base/policy/convolution_plan.h"
#include "core/base/policy/memory_plan.h"

namespace roam {

enum class Distribution : uint8_t { kGaussian, kCategorical };
enum class Activation : uint8_t { kRelu, kTanh };

// Some simulators write "unbounded" as the largest float.
inline bool IsBounded(double low, double high) { return high - low < 1e9; }

// Takes a Gaussian policy's ±1 to each axis's bounds. An open axis is only moved within its one
// bound. Both lists are empty for no change.
struct ActionScaling {
  static ActionScaling For(const Space& action);
  bool empty() const { return centre.empty(); }
  double Apply(int axis, double value) const {
    return empty() ? value : centre[axis] + reach[axis] * value;
  }
  bool operator==(const ActionScaling&) const = default;

  std::vector<double> centre = {};
  std::vector<double> reach = {};
};

// All that is needed to run a policy, but for its parameters.
struct PolicyArchitecture {
  int observation_width = 0;
  int observation_choices = 0;  // If positive, the observation is an index, which enters one-hot.
  ConvolutionPlan convolution = {};  // Comes before the linear layers, if it has stages.
  std::vector<int> hidden = {};
  Activation activation = Activation::kRelu;
  Distribution distribution = Distribution::kGaussian;
  int outputs = 0;  // Action axes, or choices.
  MemoryPlan memory = {};
  bool normalised = false;
  int context_width = 0;   // Further inputs: a policy's skill, and what only a critic is told.
  bool clipped = false;    // Whether observations are held to the range that training has seen.
  double input_scale = 1;  // A factor on an observation that is not normalised.
  std::vector<double> origin = {};  // The observation space's, for those who act outside roam.
  ActionScaling scaling = {};
  std::vector<int> branches = {};  // If an action is several choices, the outputs of each.
  int hold = 1;                    // It decides on every so many steps, and repeats in between.
  bool layer_norm = false;  // Whether each hidden layer is standardised before its activation.
  bool squashed = false;    // Whether a Gaussian's sample passes through tanh, before the scaling.
  int octaves = 0;          // Of the sines and cosines of the observation that are further inputs.

  // Gaussian for a box of actions, categorical for a discrete space. Only images take `stages`.
  static PolicyArchitecture For(const Space& observation, const Space& action,
                                std::vector<int> hidden, Activation activation,
                                std::vector<ConvolutionStage> stages = {},
                                bool channels_first = false);

  // A network with ReLU and LayerNorm that reads what this one does, and gives `width` numbers.
  PolicyArchitecture Head(std::vector<int> layers, int width) const;

  // InvalidArgument if this policy was made for other spaces.
  absl::Status CheckFit(const Space& observation, const Space& action) const;

  bool gaussian() const { return distribution == Distribution::kGaussian; }
  int action_width() const {
    return gaussian() ? outputs : std::max(1, static_cast<int>(branches.size()));
  }

  // How many outputs each of a categorical action's choices has.
  std::vector<int64_t> ChoiceSizes() const;

  bool convolutional() const { return !convolution.stages.empty(); }
  bool recurrent() const { return memory.kind == MemoryKind::kGru; }

  // A step's inputs are its observation, then any window or traces, any waves, and any context.
  int64_t ObservedInputs() const {
    return observation_choices > 0 ? observation_choices : observation_width;
  }
  int64_t WaveInputs() const { return int64_t{2} * octaves * observation_width; }
  int64_t InputWidth() const;
  // The same, with the convolution's outputs in place of the image. A GRU reads these.
  int64_t EncodedWidth() const;
  // Those and the GRU's state, which the first linear layer reads.
  int64_t LinearInputs() const { return EncodedWidth() + memory.units; }
  // Floats that a backward pass needs of each step.
  int64_t ActivationsPerStep() const;
  // Of a step's forward pass, roughly.
  double MultiplyAdds() const;

  // Pairs of a weight [out, in] and a bias: the convolution's, the GRU's two, and each linear
  // layer's. Then a Gaussian's log_std.
  std::vector<ParameterBlock> Layout() const;
  int64_t ParameterCount() const;

  bool operator==(const PolicyArchitecture&) const = default;
};

struct PolicyWeights {
  PolicyArchitecture architecture;
  Floats parameters;  // Of a mixture, each member's in turn.
  Floats normaliser =
      {};              // If the architecture is normalised: the observation's mean, then its scale.
  Floats seen = {};    // If it is clipped: the lowest observations, then the highest.
  Floats shares = {};  // Of a mixture's members, one of which is drawn for each episode.

  bool mixture() const { return !shares.empty(); }
  bool operator==(const PolicyWeights&) const = default;
};

// Xavier-uniform weights and biases in ±1/sqrt(fan-in), the last layer's times `output_scale`.
PolicyWeights InitialWeights(const PolicyArchitecture& architecture, double log_std, uint64_t seed,
                             double output_scale = 1);

// A single policy that takes its mean action, or its likeliest choice.
PolicyWeights WithoutNoise(PolicyWeights policy);

// The octaves that suit an observation: some for a place within bounds, and else none.
int UsualOctaves(const Space& observation);

inline constexpr int kOffPolicyUnits = 128;  // The usual width of SAC's policy.
inline constexpr double kLayerNormEpsilon = 1e-5;
inline constexpr int kMaxOctaves = 16;
inline constexpr int kMaxLayers = 64;
inline constexpr int kMaxHold = 10'000;
inline constexpr int kMaxKernel = 64;
inline constexpr int kMaxLayerWidth = 1 << 16;

}  // namespace roam
