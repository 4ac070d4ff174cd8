#pragma once

#include "core/nn/model.h"
#include "learner/rewards/reservoir.h"

namespace roam {

// What RE3 and APT share (thesis 8.6): a state is paid for lying far from those of earlier epochs,
// among the outputs of an encoder.
class ReplayDistance : public Reward {
 public:
  struct Options {
    static Options Read(Settings settings, int usual_k);
    absl::Status Check(const Setup& setup, RamEstimate& ram) const;

    int replay_size = 0;
    int k = 0;
  };

  ReplayDistance(Options options, const Setup& setup);

  absl::StatusOr<Tensor> Compute(const Batch& batch) const final;
  absl::Status Learn(const Batch& batch, UpdateReport& report, const std::stop_token& stop) final;
  void Save(TensorFile& file) const final;
  absl::Status Restore(const TensorFile& saved) final;

 private:
  // What distances are measured between, given the encoder's outputs.
  virtual Tensor Codes(const Tensor& outputs) const { return outputs; }
  // One for each row of the distances to the k nearest, which ascend.
  virtual Tensor Distance(const Tensor& nearest) const = 0;
  // `replay` is standardised.
  virtual void Train(Model& /*encoder*/, const Tensor& /*replay*/, Rng& /*rng*/,
                     UpdateReport& /*report*/) const {}

  Options options_;
  const Setup& setup_;
  Reservoir replay_;
  Model encoder_;
};

}  // namespace roam
