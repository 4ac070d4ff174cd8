#include "learner/rewards/payment.h"

#include <algorithm>
#include <cmath>

#include "core/base/status.h"

namespace roam {

absl::StatusOr<Floats> PaySteps(const Batch& batch, const Reward& reward, int hold,
                                double discount) {
  ROAM_ASSIGN_OR_RETURN(const Tensor computed, reward.Compute(batch));
  auto rewards = Download<Floats>(computed);
  if (std::ssize(rewards) != batch.steps.steps()) {
    return absl::InternalError(absl::StrCat("the reward gave ", rewards.size(), " numbers for ",
                                            batch.steps.steps(), " steps"));
  }
  if (FirstNonFinite(rewards)) return absl::InternalError("the reward is not finite");
  const double lowest = std::ranges::min(rewards);
  for (const Segment& segment : batch.segments) {
    if (segment.standing == 0) continue;
    const double count = 1.0 * segment.standing / hold;
    const double weight =
        discount < 1 ? discount * (1 - std::pow(discount, count)) / (1 - discount) : count;
    float& last = rewards[segment.last_row()];
    last += static_cast<float>(hold * weight * reward.Standing(last, lowest, segment.standing));
  }
  return rewards;
}

}  // namespace roam
