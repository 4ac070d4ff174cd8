#pragma once

#include <span>
#include <stop_token>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/config/optimiser_config.h"
#include "core/base/env/batched_env.h"
#include "learner/optimise/runner.h"
#include "learner/update/engine.h"

namespace roam {

// What a critic is told beyond the policy's inputs. It only judges, so it may know what the policy
// must not.
class CriticContext {
 public:
  // Tells `cmps` apart, by their parameters and, unless they are many, one-hot.
  CriticContext(const EnvSpec& spec, const std::vector<int>& cmps, bool with_time);

  int width() const;

  std::vector<float> Describe(const CmpDraw& draw) const;
  // `time` runs from 0 to 1 along a trajectory.
  void Write(std::span<const float> described, double time, std::span<float> context) const;

 private:
  std::vector<int> one_hot_;
  std::vector<CmpParameter> varying_;
  std::vector<std::vector<int>> columns_;  // Of each CMP's parameters among those, or -1.
  bool with_time_;
};

// Reads what the policy reads, with traces in place of a GRU, and gives one number.
PolicyArchitecture CriticArchitecture(const PolicyArchitecture& policy, const CriticConfig& config,
                                      int context_width);

// Orthogonal weights of gain 1, and biases in ±1/sqrt(fan-in).
PolicyWeights InitialCritic(const PolicyArchitecture& architecture, uint64_t seed);

struct CriticFit {
  std::span<const float> targets;  // Of the table's first rows.
  int passes = 0;
  int64_t batch_size = 0;  // What remains of a pass is dropped.
  double learning_rate = 0;
};

// Lowers the mean squared error by Adam, on shuffled mini-batches.
absl::Status FitCritic(const CriticFit& fit, Runner& runner, Rng& rng, LearnerState& critic,
                       const std::stop_token& stop);

}  // namespace roam
