#pragma once

#include <functional>
#include <optional>
#include <stop_token>

#include "learner/entropy/tail_entropy.h"

namespace roam {

struct TrustRegion {
  double learning_rate = 0;
  double kl_threshold = 0;
  int max_steps = 0;
  int max_backtracks = 0;
};

// As TailEntropy's calls.
struct TailObjective {
  std::function<absl::StatusOr<TailScore>(const Tensor& parameters)> score;
  std::function<absl::StatusOr<Tensor>()> loss_gradient;
};

struct Ascent {
  int64_t accepted_steps = 0;
  int64_t rejected_steps = 0;
  std::optional<TailScore> last_accepted;
  double adam_seconds = 0;
};

// Raises the CVaR while the KL stays within its threshold (thesis Algorithm 9, with the Adam and
// the backtracking of its authors' code). Adam's moments move whether or not a step is accepted.
absl::StatusOr<Ascent> Ascend(const TailObjective& objective, const TrustRegion& region,
                              Model& policy, const std::stop_token& stop);

}  // namespace roam
