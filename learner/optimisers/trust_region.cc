#include "learner/optimisers/trust_region.h"

#include <cmath>

#include "core/base/status.h"

namespace roam {

absl::StatusOr<Ascent> Ascend(const TailObjective& objective, const TrustRegion& region,
                              Model& policy, const std::stop_token& stop) {
  Ascent ascent;
  // A rejection means that the boundary is near: one shorter step may follow, and then no more.
  while (ascent.accepted_steps < region.max_steps && ascent.rejected_steps == 0) {
    ROAM_ASSIGN_OR_RETURN(const Tensor gradient, objective.loss_gradient());
    for (int halvings = 0; halvings <= region.max_backtracks; ++halvings) {
      if (stop.stop_requested()) return Interrupted();
      const Stopwatch stopwatch;
      const Tensor candidate = policy.parameters().clone();
      policy.adam().Step(gradient, std::ldexp(region.learning_rate, -halvings), candidate);
      ascent.adam_seconds += stopwatch.Seconds();
      ROAM_ASSIGN_OR_RETURN(const TailScore score, objective.score(candidate));
      if (score.kl <= region.kl_threshold && std::isfinite(score.cvar)) {
        policy = policy.With(candidate);
        ++ascent.accepted_steps;
        ascent.last_accepted = score;
        break;
      }
      ++ascent.rejected_steps;
    }
  }
  return ascent;
}

}  // namespace roam
