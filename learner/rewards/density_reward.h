#pragma once

#include "learner/rewards/reservoir.h"

namespace roam {

// The entropy's derivative, -ln d(s), by a kernel density estimate (thesis 6.2.1).
class DensityReward final : public Reward {
 public:
  struct Options {
    static Options Read(Settings settings);
    absl::Status Check(const Setup& setup, RamEstimate& ram) const;

    int replay_size = 0;
    double bandwidth = 0;
    int components = 0;  // Principal ones, in which the density is taken; 0 for all features.
  };

  DensityReward(Options options, const Setup& setup)
      : options_(options), setup_(setup), visited_(setup, options.replay_size) {}

  // From now on the density is that of this batch's states.
  void Fit(const Batch& batch);

  absl::StatusOr<Tensor> Compute(const Batch& batch) const override;
  void Save(TensorFile& file) const override { visited_.Save(file); }
  absl::Status Restore(const TensorFile& saved) override { return visited_.Restore(saved); }

 private:
  Options options_;
  const Setup& setup_;
  Reservoir visited_;
};

}  // namespace roam
