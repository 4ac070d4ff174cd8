#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/env/space.h"
#include "core/base/floats.h"

namespace roam {

enum class Distribution : uint8_t { kGaussian, kCategorical };
enum class Activation : uint8_t { kRelu, kTanh };

// Where one named tensor lies in a policy's flat parameter vector.
struct ParameterBlock {
  std::string name;
  std::vector<int64_t> shape;
  int64_t offset = 0;
  int64_t size = 0;
};

// All that is needed to run a policy, but for its parameters.
struct PolicyArchitecture {
  int observation_width = 0;
  std::vector<int> hidden = {};
  Activation activation = Activation::kRelu;
  Distribution distribution = Distribution::kGaussian;
  int outputs = 0;  // Action axes, or choices.

  // Gaussian for a box of actions, categorical for a discrete space.
  static PolicyArchitecture For(const Space& observation, const Space& action,
                                std::vector<int> hidden, Activation activation);

  bool gaussian() const { return distribution == Distribution::kGaussian; }
  int action_width() const { return gaussian() ? outputs : 1; }

  // Each linear layer's weight [out, in] and bias, then a Gaussian's log_std.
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
inline constexpr int kMaxLayerWidth = 1 << 16;

}  // namespace roam
