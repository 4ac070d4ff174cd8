#pragma once

#include <memory>
#include <span>
#include <stop_token>

#include "absl/status/statusor.h"
#include "core/base/config/optimiser_config.h"
#include "core/nn/action_head.h"
#include "learner/optimise/runner.h"
#include "learner/update/engine.h"

namespace roam {

// What PPO and TRPO raise: the mean over `rows` of probability ratio times advantage.
struct Surrogate {
  Runner& runner;
  RowSpan rows;
  std::span<const float> actions;  // These two have a row for each of the runner's table.
  std::span<const float> advantages;
};

struct PolicyStep {
  double kl = 0;  // Between the old and the new policy's actions, averaged over the rows.
  int accepted_steps = 0;
  int rejected_steps = 0;
};

// A policy's action distribution on each row.
struct Distributions {
  static absl::StatusOr<Distributions> Of(const PolicyWeights& policy, const Surrogate& surrogate);

  std::span<const float> OutputsAt(int64_t row) const { return Rows(outputs, width, row); }
  std::span<const float> ActionAt(int64_t row) const { return Rows(actions, action_width, row); }
  double LogProbAt(int64_t row) const { return head->LogProb(OutputsAt(row), ActionAt(row)); }
  double MeanDivergence(const Distributions& other, RowSpan rows) const;

  std::unique_ptr<ActionHead> head;
  Floats outputs;
  std::span<const float> actions;
  int width;
  int action_width;
};

// In these two, `sampler` is of the policy that chose the actions.

// Clipped PPO (Schulman et al., 2017), at the given rate. It has no use for the KL, and leaves that
// to the caller.
absl::StatusOr<PolicyStep> PpoStep(const Surrogate& surrogate, const Distributions& sampler,
                                   const OptimiserConfig& config, double learning_rate, Rng& rng,
                                   LearnerState& actor, const std::stop_token& stop);

// TRPO (Schulman et al., 2015), in a trust region around `sampler`. If no step passes the line
// search, the policy stays as it is.
absl::StatusOr<PolicyStep> TrpoStep(const Surrogate& surrogate, const Distributions& sampler,
                                    const OptimiserConfig& config, PolicyWeights& policy,
                                    const std::stop_token& stop);

}  // namespace roam
