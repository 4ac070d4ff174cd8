#include "learner/agents/success_replay.h"

#include <algorithm>
#include <numeric>

#include "core/base/status.h"

namespace roam {
namespace {

// Every checkpoint holds them.
constexpr int64_t kMostReplayFloats = 5'000'000;

enum ReplayColumn : uint8_t { kCmpColumn, kEndingColumn, kRewardColumn, kVectorsColumn };

std::string ReplayTensor(size_t index) { return absl::StrCat("successes.", index); }

template <typename Steps>
auto VectorsOf(Steps& steps) {
  return std::array{std::pair(&steps.observations, steps.observation_width),
                    std::pair(&steps.next_observations, steps.observation_width),
                    std::pair(&steps.actions, steps.action_width),
                    std::pair(&steps.features, steps.feature_width)};
}

double ReturnOf(const NamedTensor& episode) {
  double sum = 0;
  for (int64_t t = 0; t < episode.shape[0]; ++t) {
    sum += episode.values[t * episode.shape[1] + kRewardColumn];
  }
  return sum;
}

}  // namespace

bool IsUnrewarded(const Trajectories& steps, const Segment& episode) {
  const float usual = steps.rewards[0];
  const auto rewards = Rows(steps.rewards, 1, episode.first_row, episode.steps);
  return std::ranges::count(rewards, usual) == episode.steps && (usual == 0 || !episode.final());
}

SuccessReplay::SuccessReplay(const EnvSpec& spec, int64_t most_steps)
    : spec_(spec),
      width_(kVectorsColumn + int64_t{2} * spec.observation.width() + spec.action.width() +
             spec.feature_width()),
      most_steps_(std::min(most_steps, kMostReplayFloats / width_)) {}

int SuccessReplay::CmpOf(const Batch& batch, const Segment& episode) const {
  return batch.plan.DrawCmp(spec_, episode.trajectory / batch.plan.group_size).cmp;
}

void SuccessReplay::Mix(Batch& batch) {
  const std::vector<Segment> own = batch.segments;
  const auto failed = [&](const Segment& episode) {
    return episode.steps > 1 && IsUnrewarded(batch.steps, episode);
  };
  if (std::ranges::none_of(own, failed)) return;

  std::vector<const NamedTensor*> left;
  left.reserve(episodes_.size());
  for (const NamedTensor& episode : episodes_) left.push_back(&episode);
  Rng rng(batch.plan.Seed(Purpose::kReward, 0));
  for (const Segment& episode : own) {
    if (left.empty() || !failed(episode)) continue;
    std::ranges::rotate(left, left.begin() + static_cast<int64_t>(rng.Below(std::ssize(left))));
    const auto found = std::ranges::find(left, CmpOf(batch, episode), [](const NamedTensor* each) {
      return static_cast<int>(each->values[kCmpColumn]);
    });
    if (found == left.end()) continue;
    Replay(**found, episode.trajectory, batch);
    left.erase(found);
  }
  Trajectories& steps = batch.steps;
  steps.count = static_cast<int>(CeilDiv(std::ssize(steps.rewards), steps.horizon));
  steps.rewards.resize(steps.steps(), 0);
  steps.endings.resize(steps.steps());
  for (const auto& [values, width] : VectorsOf(steps)) values->resize(steps.steps() * width, 0);

  for (const Segment& episode : own) {
    const auto rewards = Rows(steps.rewards, 1, episode.first_row, episode.steps);
    const double usual = double{steps.rewards[0]} * batch.plan.episode_steps;
    if (!IsUnrewarded(steps, episode) && episode.ending != Ending::kDiverged &&
        std::accumulate(rewards.begin(), rewards.end(), 0.0) > usual) {
      Keep(batch, episode);
    }
  }
  int64_t kept = 0;
  std::erase_if(episodes_, [&](const auto& each) { return (kept += each.shape[0]) > most_steps_; });
}

void SuccessReplay::Keep(const Batch& batch, const Segment& episode) {
  NamedTensor rows{.shape = {episode.steps, width_}, .values = {}};
  const auto cmp = static_cast<float>(CmpOf(batch, episode));
  for (int64_t row = episode.first_row; row <= episode.last_row(); ++row) {
    const auto ending = static_cast<float>(batch.steps.endings[row]);
    rows.values.insert(rows.values.end(), {cmp, ending, batch.steps.rewards[row]});
    for (const auto& [values, width] : VectorsOf(batch.steps)) {
      std::ranges::copy(Rows(*values, width, row), std::back_inserter(rows.values));
    }
  }
  // Among equals, the newest are the most like the policy.
  const auto place = std::ranges::lower_bound(episodes_, ReturnOf(rows), std::greater(), ReturnOf);
  episodes_.insert(place, std::move(rows));
}

void SuccessReplay::Replay(const NamedTensor& episode, int trajectory, Batch& batch) const {
  Trajectories& steps = batch.steps;
  Segment segment{.trajectory = trajectory, .first_row = std::ssize(steps.rewards)};
  for (; segment.steps < episode.shape[0]; ++segment.steps) {
    const auto row = Rows(episode.values, width_, segment.steps);
    const bool ends = row[kEndingColumn] == static_cast<float>(Ending::kTerminated);
    steps.endings.push_back(segment.ending = ends ? Ending::kTerminated : Ending::kNone);
    steps.rewards.push_back(row[kRewardColumn]);
    auto next = row.begin() + kVectorsColumn;
    for (const auto& [values, width] : VectorsOf(steps)) {
      values->insert(values->end(), next, next + width);
      next += width;
    }
  }
  batch.segments.push_back(segment);
  batch.tail.push_back(segment);
  ++batch.replayed;
}

void SuccessReplay::Save(TensorFile& file) const {
  for (size_t i = 0; i < episodes_.size(); ++i) file.tensors[ReplayTensor(i)] = episodes_[i];
}

absl::Status SuccessReplay::Restore(const TensorFile& saved) {
  episodes_.clear();
  for (size_t i = 0; saved.tensors.contains(ReplayTensor(i)); ++i) {
    const NamedTensor& episode = episodes_.emplace_back(saved.tensors.at(ReplayTensor(i)));
    if (episode.shape.size() != 2 || episode.shape[0] == 0 || episode.shape[1] != width_) {
      return BadInput("the tensor ", ReplayTensor(i), " is no episode of this environment");
    }
  }
  return absl::OkStatus();
}

}  // namespace roam
