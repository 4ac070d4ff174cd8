#include "learner/rewards/replay_distance.h"
#include "learner/rewards/views.h"

namespace roam {
namespace {

// APT (Liu and Abbeel, 2021): the mean distance to k neighbours, after an encoder that learns by
// contrast.
class Apt final : public ReplayDistance {
 public:
  Apt(Options options, const Setup& setup)
      : ReplayDistance(options, setup), image_(setup.image()) {}

 private:
  static constexpr int kStepsPerEpoch = 8;
  static constexpr int64_t kPairs = 128;
  static constexpr double kTemperature = 0.1;
  static constexpr double kLearningRate = 1e-3;

  // The contrastive loss shapes only the codes' directions.
  Tensor Codes(const Tensor& outputs) const override { return UnitLength(outputs); }

  Tensor Distance(const Tensor& nearest) const override { return nearest.mean(1); }

  // Every row of this loss depends on all the others, so they go through as one piece.
  void Train(Model& encoder, const Tensor& replay, Rng& rng, UpdateReport& report) const override {
    const RowIds rows = FirstRows(2 * kPairs);
    Tensor loss;
    for (int step = 0; step < kStepsPerEpoch; ++step) {
      const Piece piece =
          encoder.Forward({.rows = AugmentedPairs(replay, kPairs, image_, rng)}, rows);
      loss = ContrastiveLoss(piece.outputs, kTemperature);
      encoder.Step(piece.Gradient(loss), kLearningRate);
    }
    report.Set("encoder_loss", loss.item<double>());
  }

  std::optional<ImageShape> image_;
};

}  // namespace

RewardRecipe ReadApt(Settings settings) {
  const auto options = ReplayDistance::Options::Read(settings, /*usual_k=*/12);
  return {.make = [=](const Setup& setup) { return std::make_unique<Apt>(options, setup); },
          .check = std::bind_front(&ReplayDistance::Options::Check, options),
          .replay = ReplayUse::kUsual};
}

}  // namespace roam
