#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "core/base/config/run_config.h"
#include "learner/optimise/pass.h"
#include "learner/rewards/reservoir.h"
#include "learner/rewards/views.h"
#include "learner/update/engine.h"

namespace roam {

// Pays a state for lying far from those of earlier epochs, among an encoder's outputs (thesis 8.6).
// RE3's encoder stays random, and APT's learns by contrast. A plain value, so that it can be copied
// before an update that may fail.
class ReplayReward {
 public:
  // States have `dim` numbers, which may form an `image`.
  ReplayReward(AlgorithmConfig config, int dim, std::optional<ImageShape> image, uint64_t run_seed,
               Compute compute);

  // Rewards the states, and remembers some of them.
  absl::StatusOr<Floats> Reward(Points states, uint64_t seed);

  // Of the last call, if the encoder learns.
  std::optional<double> encoder_loss() const { return encoder_loss_; }

  void Save(TensorFile& file) const;
  absl::Status Restore(const TensorFile& saved);

 private:
  bool contrastive() const { return config_.method == Method::kApt; }
  absl::Status TrainEncoder(const StateViews& views, Rng& rng);
  absl::StatusOr<Floats> Encode(const InputTable& inputs) const;

  AlgorithmConfig config_;
  std::optional<ImageShape> image_;
  Compute compute_;
  Reservoir replay_;
  LearnerState encoder_;
  std::optional<double> encoder_loss_;
};

}  // namespace roam
