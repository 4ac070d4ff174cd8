#pragma once

#include <optional>
#include <stop_token>

#include "absl/status/statusor.h"
#include "learner/update/engine.h"

namespace roam {

struct TrustRegion {
  double learning_rate = 0;
  double kl_threshold = 0;
  int max_steps = 0;
  int max_backtracks = 0;
};

struct Ascent {
  int accepted_steps = 0;
  int rejected_steps = 0;
  std::optional<StepScore> last_accepted;
};

// Raises the CVaR of an engine's batch while the KL stays within its threshold (thesis Algorithm 9,
// with the Adam and the backtracking of its authors' code).
absl::StatusOr<Ascent> Ascend(UpdateEngine& engine, const TrustRegion& region,
                              const std::stop_token& stop);

}  // namespace roam
