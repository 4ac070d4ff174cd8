#pragma once

#include <memory>
#include <optional>

#include "core/base/run/run_config.h"
#include "core/nn/compute/device.h"
#include "learner/entropy/density.h"
#include "learner/entropy/encoder.h"

namespace roam {

// All that stands between a batch and its groups' entropies.
class EntropyMeasure {
 public:
  struct Options {
    Estimator estimator = Estimator::kKnn;
    ParticleSpace features = {};  // Before any encoder.
    int64_t group_steps = 0;      // Decides the back end.
    int k = 0;
    double min_radius = kDefaultMinRadius;
    bool count_start = false;  // Counts take in each trajectory's first state.
    NeighbourBackend neighbours = NeighbourBackend::kAuto;
    uint64_t encoder_seed = 0;
    Device device = {};
  };

  EntropyMeasure(Options options, const Space& observation);

  // How an algorithm's keys measure in one environment. A KeyError() if they do not fit it.
  static absl::StatusOr<EntropyMeasure> For(const RunConfig& config, const EnvSpec& spec,
                                            Device device);

  const Options& options() const { return options_; }
  // Of the particles.
  int dim() const { return encoder_ ? RandomEncoder::kOutputs : options_.features.dim(); }

  // [steps, dim], of a batch that `plan` gave.
  absl::StatusOr<std::vector<float>> Particles(const RolloutPlan& plan, const Trajectories& batch,
                                               ThreadPool& pool) const;

  // Of `groups` equal runs of `particles`. Counts add as many runs of `starts`.
  absl::StatusOr<GroupDensities> Densities(std::span<const float> particles, int groups,
                                           ThreadPool& pool,
                                           std::span<const float> starts = {}) const;

  // The objective: those of the groups of a batch in which each row counts as CountedRows() says.
  absl::StatusOr<GroupDensities> DensitiesOfVisits(const RolloutPlan& plan,
                                                   const Trajectories& batch,
                                                   std::span<const float> particles,
                                                   const std::vector<int64_t>& counted,
                                                   ThreadPool& pool) const;

  // The particles of a batch's first states, if they count.
  std::vector<float> Starts(const Trajectories& batch) const;

 private:
  Options options_;
  std::optional<RandomEncoder> encoder_;
  std::shared_ptr<const NeighbourSearch> search_;
};

}  // namespace roam
