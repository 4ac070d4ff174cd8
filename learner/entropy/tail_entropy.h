#pragma once

#include <vector>

#include "core/base/system/stopwatch.h"
#include "core/nn/model.h"
#include "learner/entropy/weighted_entropy.h"

namespace roam {

// A policy's parameters, judged on a batch by importance sampling.
struct TailScore {
  double cvar = 0;
  double kl = 0;  // Averaged over the groups.
};

// αMEPOL's objective on one batch: the mean weighted entropy of the lowest groups, as a function of
// the policy's parameters (thesis 9.4). Neither the thread count nor the size of the activation
// cache changes a bit of it.
//
// Threads: one caller at a time.
class TailEntropy {
 public:
  struct Options {
    double alpha = 1;
    int64_t activation_cache_bytes = 0;
    // For each step, whether its action's probability counts. Empty if all do.
    std::vector<uint8_t> deciding = {};
  };

  // `old_policy` took these steps on `plan`, and `groups` are their densities. The first call must
  // be Start().
  TailEntropy(const Model& old_policy, const RolloutPlan& plan, NetworkInputs inputs,
              Tensor actions, GroupDensities groups, Options options);

  absl::Status Start();

  // Waits for the device, which nothing else here does. `parameters` must not change afterwards.
  absl::StatusOr<TailScore> Score(const Tensor& parameters);

  // Of the negative CVaR, at the parameters that were scored last, or else the old policy's.
  absl::StatusOr<Tensor> LossGradient();

  const PhaseSeconds& phases() const { return phases_; }

 private:
  absl::StatusOr<Tensor> Outputs();
  absl::StatusOr<Tensor> LogProbs();
  // The pieces that hold any step of these groups, in the order of the groups.
  std::vector<int64_t> PiecesOf(std::span<const int> groups) const;

  Model policy_;
  NetworkInputs inputs_;
  Tensor actions_;
  Options options_;
  std::vector<double> entropies_;  // Under the parameters that were scored last.
  WeightedEntropy estimator_;
  int64_t group_steps_;
  int64_t horizon_;
  RowIds rows_;
  std::vector<RowSpan> pieces_;
  std::vector<Piece> cache_;  // By piece; without outputs outside the cache.
  Tensor deciding_;           // Undefined if all steps do.
  Tensor sampled_log_probs_;
  Tensor log_ratios_;
  PhaseSeconds phases_;
};

}  // namespace roam
