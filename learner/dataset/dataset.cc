#include "learner/dataset/dataset.h"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"
#include "core/base/env/spec_json.h"
#include "core/base/formats/bytes.h"
#include "core/base/formats/npz.h"
#include "core/base/json.h"
#include "core/base/policy/policy_file.h"
#include "core/base/rollout/episodes.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/system/machine.h"
#include "core/base/text.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

constexpr int kDatasetFormat = 1;
constexpr int kShardSize = 10;
constexpr int64_t kBytesPerRound = 50'000'000;
constexpr int64_t kMostShardsPerRound = 1000;

std::vector<float> Joined(std::span<const float> first, std::span<const float> second) {
  std::vector<float> both(first.begin(), first.end());
  both.insert(both.end(), second.begin(), second.end());
  return both;
}

// Values of a space, a row each, as Gymnasium would give them.
class SpaceArray {
 public:
  SpaceArray(const Space& space, std::vector<float> values)
      : space_(space), values_(std::move(values)) {
    if (!space.continuous()) indices_.assign(values_.begin(), values_.end());
    for (size_t i = 0; i < values_.size() && !space.origin.empty(); ++i) {
      restored_.push_back(values_[i] + space.origin[i % space.origin.size()]);
    }
  }

  NamedArray Named(const char* name) const {
    std::vector<int64_t> shape = {std::ssize(values_) / space_.width()};
    shape.insert(shape.end(), space_.shape.begin(), space_.shape.end());
    if (!restored_.empty())
      return {.name = name, .type = "<f8", .shape = shape, .bytes = AsBytes(restored_)};
    return {.name = name,
            .type = space_.continuous() ? "<f4" : "<i8",
            .shape = shape,
            .bytes = space_.continuous() ? AsBytes(values_) : AsBytes(indices_)};
  }

 private:
  const Space& space_;
  std::vector<float> values_;
  std::vector<int64_t> indices_;
  std::vector<double> restored_;  // With the origin added back.
};

absl::Status WriteEpisode(const fs::path& path, const EnvSpec& spec, const Trajectories& batch,
                          const Segment& episode, const CmpDraw& draw) {
  const auto of_episode = [&](const Floats& array, int width) {
    return Rows(array, width, episode.first_row, episode.steps);
  };
  const SpaceArray observations(
      spec.observation,
      Joined(of_episode(batch.observations, batch.observation_width),
             Rows(batch.next_observations, batch.observation_width, episode.last_row())));
  std::vector<float> applied = Joined(of_episode(batch.actions, batch.action_width), {});
  for (size_t i = 0; !spec.action.discrete() && i < applied.size(); ++i) {
    const size_t axis = i % batch.action_width;
    applied[i] = std::clamp(applied[i], spec.action.low[axis], spec.action.high[axis]);
  }
  const SpaceArray actions(spec.action, std::move(applied));
  Space feature_space = Space::Cube(batch.feature_width, INFINITY);
  feature_space.origin = spec.feature_origin;
  const SpaceArray features(
      feature_space, Joined(Rows(batch.start_features, batch.feature_width, episode.trajectory),
                            of_episode(batch.features, batch.feature_width)));
  const std::array<bool, 1> terminated = {episode.ending == Ending::kTerminated};
  const std::array<int64_t, 1> cmp = {draw.cmp};
  return WriteNpz(path,
                  {observations.Named("observations"),
                   actions.Named("actions"),
                   features.Named("features"),
                   {.name = "terminated", .type = "|b1", .shape = {}, .bytes = AsBytes(terminated)},
                   {.name = "cmp", .type = "<i8", .shape = {}, .bytes = AsBytes(cmp)},
                   {.name = "cmp_parameters",
                    .type = "<f8",
                    .shape = {std::ssize(draw.parameters)},
                    .bytes = AsBytes(draw.parameters)}});
}

absl::Status CheckMemory(const DatasetJob& job, int64_t shard_bytes) {
  const double needed = 2.0 * static_cast<double>(shard_bytes);
  if (needed <= static_cast<double>(UsableMemoryBytes())) return absl::OkStatus();
  return BadInput("episodes of ", job.horizon, " steps need ", ByteSize(needed),
                  ", more than this machine has");
}

// All that decides the episodes.
std::string Identity(const DatasetJob& job) {
  std::vector<std::string> cmps;
  cmps.reserve(job.cmps.size());
  for (const int cmp : job.cmps) cmps.push_back(job.spec.cmps[cmp].name);
  const Json identity = {{"--episodes", job.episodes},
                         {"--horizon", job.horizon},
                         {"--seed", job.seed},
                         {"--cmp", cmps},
                         {"policy's checksum", Checksum(EncodePolicy(job.policy))},
                         {"env", Json::parse(job.spec.settings)}};
  return identity.dump();
}

absl::Status WriteRound(const DatasetJob& job, int64_t most_shards, DatasetProgress& done,
                        const std::stop_token& stop) {
  const int64_t left = job.episodes - done.episodes;
  // Whole shards, so that a smaller dataset is the start of a larger one.
  const auto shards = static_cast<int>(std::min(most_shards, CeilDiv(left, kShardSize)));
  RolloutPlan plan{.seed = job.seed,
                   .stage = Stage::kDataset,
                   .epoch = done.rounds,
                   .trajectories = kShardSize * shards,
                   .horizon = job.horizon,
                   .group_size = 1,
                   .shard_size = kShardSize,
                   .cmps = job.cmps,
                   .episode_steps = job.horizon,
                   .next_observations = true};
  if (!plan.cmps.empty())
    std::ranges::rotate(plan.cmps, plan.cmps.begin() + done.trajectories % std::ssize(plan.cmps));
  ROAM_ASSIGN_OR_RETURN(const Trajectories batch, job.source.Collect(plan, job.policy, stop));
  std::vector<Segment> kept;
  for (const Segment& episode : WholeEpisodes(plan, batch)) {
    if (std::ssize(kept) == left) break;
    if (episode.ending == Ending::kDiverged) {
      ++done.diverged;
    } else {
      kept.push_back(episode);
    }
  }
  if (kept.empty() && done.diverged > 10 * (done.episodes + kShardSize)) {
    return absl::InternalError("nearly every episode's simulation diverges");
  }
  ROAM_RETURN_IF_ERROR(job.pool.ForEach(std::ssize(kept), [&](int64_t i) {
    return WriteEpisode(
        job.folder / absl::StrFormat("episodes/episode-%06d.npz", done.episodes + i), job.spec,
        batch, kept[i], plan.DrawCmp(job.spec, kept[i].trajectory));
  }));
  for (const Segment& episode : kept) done.steps += episode.steps;
  done.episodes += std::ssize(kept);
  done.trajectories += plan.trajectories;
  ++done.rounds;
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<DatasetProgress> WriteDataset(const DatasetJob& job, const std::stop_token& stop) {
  const int64_t shard_bytes =
      kShardSize * Trajectories::BytesPerTrajectory(job.spec, job.horizon, /*with_next=*/true);
  ROAM_RETURN_IF_ERROR(CheckMemory(job, shard_bytes));
  const int64_t most_shards =
      std::clamp<int64_t>(kBytesPerRound / shard_bytes, 1, kMostShardsPerRound);
  ROAM_ASSIGN_OR_RETURN(const DatasetFolder folder, DatasetFolder::Open(job.folder, Identity(job)));
  DatasetProgress done = folder.start();
  if (done.episodes > 0) Log("resuming after ", Counted(done.episodes, "episode"));
  while (done.episodes < job.episodes) {
    ROAM_RETURN_IF_ERROR(WriteRound(job, most_shards, done, stop));
    if (done.episodes < job.episodes) ROAM_RETURN_IF_ERROR(folder.Record(done));
  }
  const Json description = {
      {"format", kDatasetFormat}, {"run", job.run_name},
      {"seed", job.seed},         {"episodes", job.episodes},
      {"horizon", job.horizon},   {"spec", Json::parse(SpecToJson(job.spec))}};
  ROAM_RETURN_IF_ERROR(folder.Finish(description.dump(1) + "\n"));
  return done;
}

}  // namespace roam
