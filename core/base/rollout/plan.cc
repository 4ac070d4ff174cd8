#include "core/base/rollout/plan.h"

#include <algorithm>

#include "core/base/status.h"

namespace roam {

int RolloutPlan::SizeOfShard(int shard) const {
  return std::min(shard_size, trajectories - FirstOfShard(shard));
}

uint64_t RolloutPlan::Seed(Purpose purpose, int index, int episode) const {
  return StreamSeed(seed, purpose, {static_cast<int64_t>(stage), epoch, index, episode});
}

CmpDraw RolloutPlan::DrawCmp(const EnvSpec& spec, int group) const {
  Rng rng(Seed(Purpose::kCmp, group));
  CmpDraw draw;
  if (cmps.empty()) {
    std::vector<double> weights(spec.cmps.size());
    std::ranges::transform(spec.cmps, weights.begin(), &CmpSpec::weight);
    draw.cmp = rng.Weighted(weights);
  } else {
    draw.cmp = cmps[group % cmps.size()];
  }
  for (const auto& [name, range] : spec.cmps[draw.cmp].parameters) {
    draw.parameters.push_back(std::min(rng.Uniform(range.low, range.high), range.high));
  }
  return draw;
}

std::vector<float> RolloutPlan::DrawContext(int trajectory, int width) const {
  std::vector<float> context(width);
  if (width > 0) context[Rng(Seed(Purpose::kContext, trajectory)).Below(width)] = 1;
  return context;
}

absl::Status RolloutPlan::Validate(const EnvSpec& spec) const {
  if (std::min({trajectories, horizon, group_size, shard_size}) < 1 ||
      trajectories > kMaxTrajectories || horizon > kMaxHorizon || shard_size > kMaxSlots ||
      trajectories % group_size != 0) {
    return BadInput("cannot roll out ", trajectories, " trajectories of ", horizon,
                    " steps in groups of ", group_size, " and shards of ", shard_size);
  }
  for (const int cmp : cmps) {
    if (cmp < 0 || cmp >= std::ssize(spec.cmps)) return BadInput("there is no CMP number ", cmp);
  }
  if (episode_steps < 0 || episode_steps > horizon) {
    return BadInput("episodes of ", episode_steps, " steps do not fit trajectories of ", horizon);
  }
  return goal ? InContext("the goal", goal->Validate(spec.feature_width())) : absl::OkStatus();
}

}  // namespace roam
