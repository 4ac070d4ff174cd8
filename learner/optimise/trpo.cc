#include <cmath>

#include "core/base/status.h"
#include "learner/optimise/natural_gradient.h"
#include "learner/optimise/policy_step.h"

namespace roam {
namespace {

// The natural gradient, at the length where the KL's quadratic model reaches the threshold.
absl::StatusOr<Vector> FullStep(const Surrogate& surrogate, const OptimiserConfig& config,
                                const PolicyWeights& policy, const Distributions& before,
                                const std::stop_token& stop) {
  const double weight = 1 / static_cast<double>(surrogate.rows.size());
  const auto advantage = [&](int64_t row, std::span<const float> outputs,
                             std::span<float> by_outputs, std::span<double> by_head) {
    before.head->Differentiate(outputs, before.ActionAt(row), weight * surrogate.advantages[row],
                               by_outputs, by_head);
  };
  ROAM_ASSIGN_OR_RETURN(const std::span<const float> found,
                        surrogate.runner.Gradient(policy.parameters, surrogate.rows, advantage));
  const Vector gradient(found.begin(), found.end());
  ROAM_ASSIGN_OR_RETURN(const LinearMap fisher,
                        DampedFisher(policy, surrogate.runner, surrogate.rows, config.damping));
  const LinearMap unless_stopped = [&](const Vector& vector) -> absl::StatusOr<Vector> {
    if (stop.stop_requested()) return Interrupted();
    return fisher(vector);
  };
  ROAM_ASSIGN_OR_RETURN(Vector step,
                        ConjugateGradient(unless_stopped, gradient, config.cg_iterations));
  ROAM_ASSIGN_OR_RETURN(const Vector product, fisher(step));
  const double curvature = Dot(step, product);
  const double scale = curvature > 0 ? std::sqrt(2 * config.kl_threshold / curvature) : 0;
  for (double& value : step) value *= scale;
  return step;
}

double Gain(const Surrogate& surrogate, const Distributions& before, const Distributions& after) {
  double sum = 0;
  for (const int64_t row : surrogate.rows) {
    sum += std::expm1(after.LogProbAt(row) - before.LogProbAt(row)) * surrogate.advantages[row];
  }
  return sum;
}

}  // namespace

absl::StatusOr<PolicyStep> TrpoStep(const Surrogate& surrogate, const Distributions& sampler,
                                    const OptimiserConfig& config, PolicyWeights& policy,
                                    const std::stop_token& stop) {
  ROAM_ASSIGN_OR_RETURN(const Distributions before, Distributions::Of(policy, surrogate));
  ROAM_ASSIGN_OR_RETURN(const Vector step, FullStep(surrogate, config, policy, before, stop));
  PolicyWeights candidate = policy;
  for (int halvings = 0; halvings <= config.max_backtracks; ++halvings) {
    const double fraction = std::ldexp(1, -halvings);
    for (size_t i = 0; i < step.size(); ++i) {
      candidate.parameters[i] = static_cast<float>(policy.parameters[i] + fraction * step[i]);
    }
    ROAM_ASSIGN_OR_RETURN(const Distributions after, Distributions::Of(candidate, surrogate));
    const double gain = Gain(surrogate, before, after);
    const double kl = sampler.MeanDivergence(after, surrogate.rows);
    if (std::isfinite(gain) && gain > 0 && kl < config.kl_threshold) {
      policy = std::move(candidate);
      return PolicyStep{.kl = kl, .accepted_steps = 1, .rejected_steps = halvings};
    }
  }
  return PolicyStep{.kl = sampler.MeanDivergence(before, surrogate.rows),
                    .rejected_steps = config.max_backtracks + 1};
}

}  // namespace roam
