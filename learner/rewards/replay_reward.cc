#include "learner/rewards/replay_reward.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/status.h"
#include "learner/entropy/encoder.h"
#include "learner/optimise/runner.h"
#include "learner/rewards/state_rewards.h"
#include "learner/tensor/point_sets.h"
#include "learner/update/saved_state.h"

namespace roam {
namespace {

constexpr int kHidden = 64;
constexpr int kCodeWidth = 16;
constexpr int kContrastSteps = 8;  // An epoch.
constexpr int kPairs = 128;
constexpr double kTemperature = 0.1;
constexpr double kEncoderRate = 1e-3;

}  // namespace

ReplayReward::ReplayReward(AlgorithmConfig config, int dim, std::optional<ImageShape> image,
                           uint64_t run_seed, Compute compute)
    : config_(std::move(config)),
      image_(image),
      compute_(compute),
      replay_(dim, config_.replay_size) {
  const PolicyArchitecture architecture{
      .observation_width = dim,
      .convolution = image ? RandomEncoder::PlanFor(*image) : ConvolutionPlan(),
      .hidden = {kHidden},
      .distribution = Distribution::kCategorical,  // Which has no parameters of its own.
      .outputs = kCodeWidth};
  encoder_ = {.policy = InitialWeights(architecture, 0, StreamSeed(run_seed, Purpose::kReplay)),
              .adam = Adam(architecture.ParameterCount())};
}

absl::StatusOr<Floats> ReplayReward::Reward(Points states, uint64_t seed) {
  Rng rng(seed);
  // A state that is remembered first would be its own neighbour, so only the first batch is.
  const bool first = replay_.points().count() == 0;
  if (first) replay_.Add(states, rng);
  const StateViews views(replay_.points(), image_);
  if (contrastive()) ROAM_RETURN_IF_ERROR(TrainEncoder(views, rng));
  ROAM_ASSIGN_OR_RETURN(const Floats codes, Encode(views.Plain(states)));
  ROAM_ASSIGN_OR_RETURN(const Floats remembered, Encode(views.Plain(replay_.points())));
  const auto k = static_cast<int>(std::min<int64_t>(config_.replay_k, replay_.points().count()));
  ROAM_ASSIGN_OR_RETURN(const Floats distances,
                        NearestDistances({.values = codes, .dim = kCodeWidth},
                                         {.values = remembered, .dim = kCodeWidth}, k, compute_));
  if (!first) replay_.Add(states, rng);

  Floats rewards(states.count());
  for (int64_t i = 0; i < states.count(); ++i) {
    const std::span<const float> nearest = Rows(distances, k, i);
    rewards[i] =
        contrastive() ? std::accumulate(nearest.begin(), nearest.end(), 0.0F) : nearest.back();
  }
  // An encoder's scale is arbitrary, so distances count in units of their mean.
  const double unit =
      std::accumulate(rewards.begin(), rewards.end(), 1e-12) / static_cast<double>(rewards.size());
  for (float& reward : rewards) reward = static_cast<float>(std::log1p(reward / unit));
  CentreAndScale(rewards, config_.reward_scale);
  return rewards;
}

absl::Status ReplayReward::TrainEncoder(const StateViews& views, Rng& rng) {
  Floats& parameters = encoder_.policy.parameters;
  for (int step = 0; step < kContrastSteps; ++step) {
    const InputTable pairs = views.DisturbedPairs(replay_.points(), kPairs, rng);
    const RowIds rows = FirstRows(pairs.steps());
    Runner runner(encoder_.policy.architecture, pairs, compute_);
    ROAM_ASSIGN_OR_RETURN(const Floats codes, runner.Outputs(parameters, rows));
    ROAM_ASSIGN_OR_RETURN(const ContrastiveScore score,
                          ScoreContrast({.values = codes, .dim = kCodeWidth}, kTemperature));
    const auto agreement = [&](int64_t row, std::span<const float> /*code*/,
                               std::span<float> by_code, std::span<double> /*by_head*/) {
      std::ranges::copy(Rows(score.ascent, kCodeWidth, row), by_code.begin());
    };
    ROAM_ASSIGN_OR_RETURN(const std::span<const float> gradient,
                          runner.Gradient(parameters, rows, agreement));
    encoder_.adam.Ascend(gradient, kEncoderRate, parameters);
    encoder_loss_ = score.loss;
  }
  return absl::OkStatus();
}

// The contrastive loss shapes only the codes' directions.
absl::StatusOr<Floats> ReplayReward::Encode(const InputTable& inputs) const {
  ROAM_ASSIGN_OR_RETURN(Floats codes,
                        Runner(encoder_.policy.architecture, inputs, compute_)
                            .Outputs(encoder_.policy.parameters, FirstRows(inputs.steps())));
  for (int64_t i = 0; contrastive() && i < inputs.steps(); ++i) {
    const std::span<float> code = Rows(codes, kCodeWidth, i);
    const float length =
        std::sqrt(std::inner_product(code.begin(), code.end(), code.begin(), 1e-12F));
    for (float& value : code) value /= length;
  }
  return codes;
}

void ReplayReward::Save(TensorFile& file) const {
  replay_.Save(file);
  PutLearnerState(encoder_, "encoder.", file);
}

absl::Status ReplayReward::Restore(const TensorFile& saved) {
  ROAM_ASSIGN_OR_RETURN(encoder_, GetLearnerState(encoder_.policy.architecture, "encoder.", saved));
  return replay_.Restore(saved);
}

}  // namespace roam
