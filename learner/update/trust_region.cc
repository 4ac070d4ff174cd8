#include "learner/update/trust_region.h"

#include <cmath>

#include "core/base/status.h"

namespace roam {

absl::StatusOr<Ascent> Ascend(UpdateEngine& engine, const TrustRegion& region,
                              const std::stop_token& stop) {
  Ascent ascent;
  // A rejection means that the boundary is near: one shorter step may follow, and then no more.
  while (ascent.accepted_steps < region.max_steps && ascent.rejected_steps == 0) {
    ROAM_RETURN_IF_ERROR(engine.Differentiate());
    for (int halvings = 0; halvings <= region.max_backtracks; ++halvings) {
      if (stop.stop_requested()) return Interrupted();
      ROAM_ASSIGN_OR_RETURN(const StepScore score,
                            engine.TryStep(std::ldexp(region.learning_rate, -halvings)));
      if (score.kl <= region.kl_threshold && std::isfinite(score.cvar)) {
        engine.Accept();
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
