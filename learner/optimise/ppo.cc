#include <cmath>

#include "core/base/status.h"
#include "learner/optimise/policy_step.h"

namespace roam {

absl::StatusOr<PolicyStep> PpoStep(const Surrogate& surrogate, const Distributions& sampler,
                                   const OptimiserConfig& config, double learning_rate, Rng& rng,
                                   LearnerState& actor, const std::stop_token& stop) {
  Runner& runner = surrogate.runner;
  PolicyStep step;
  for (int pass = 0; pass < config.passes; ++pass) {
    const RowIds order = runner.Shuffled(surrogate.rows, rng);
    for (const RowSpan rows : runner.Cut(order, config.minibatches)) {
      if (stop.stop_requested()) return Interrupted();
      const std::unique_ptr<ActionHead> head = MakeActionHead(actor.policy);
      const double weight = 1 / static_cast<double>(rows.size());
      const auto clipped = [&](int64_t row, std::span<const float> outputs,
                               std::span<float> by_outputs, std::span<double> by_head) {
        const std::span<const float> action = sampler.ActionAt(row);
        const double advantage = surrogate.advantages[row];
        const double ratio = std::exp(head->LogProb(outputs, action) - sampler.LogProbAt(row));
        const bool far_enough = advantage > 0 ? ratio > 1 + config.clip : ratio < 1 - config.clip;
        head->Differentiate(outputs, action, far_enough ? 0 : weight * ratio * advantage,
                            by_outputs, by_head);
        if (config.entropy_bonus == 0) return;
        head->AddEntropyGradient(outputs, weight * config.entropy_bonus, by_outputs, by_head);
      };
      ROAM_ASSIGN_OR_RETURN(const std::span<const float> gradient,
                            runner.Gradient(actor.policy.parameters, rows, clipped));
      actor.adam.Ascend(gradient, learning_rate, actor.policy.parameters);
      ++step.accepted_steps;
    }
  }
  return step;
}

}  // namespace roam
