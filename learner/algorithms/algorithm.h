#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/config/run_config.h"
#include "core/base/formats/safetensors.h"
#include "core/base/rollout/plan.h"
#include "core/base/rollout/trajectories.h"
#include "core/base/system/thread_pool.h"
#include "learner/finetune/task.h"
#include "learner/update/engine.h"

namespace roam {

struct Improvement;

// What one update saw and did.
struct UpdateReport {
  void SetBatch(BatchScore score, double alpha);
  void SetImprovement(const Improvement& improvement);

  std::optional<ReturnScore> returns;  // When fine-tuning, in place of the next four.
  BatchScore batch;
  std::vector<int> tail;  // The lowest groups.
  double var = 0;
  double cvar = 0;
  std::optional<double> predicted_cvar;  // (α)MEPOL's: of the new policy, by importance sampling.
  std::optional<double> critic_error;
  std::optional<double> encoder_loss;
  std::optional<bool>
      of_mixture;  // MaxEnt's: whether the batch is the mixture's, or a new member's.
  double kl = 0;   // From the old policy to the new.
  int accepted_steps = 0;
  int rejected_steps = 0;
  PhaseSeconds phases;
};

// Says which trajectories it wants, then turns them into new parameters. It knows nothing of where
// they come from, and all its randomness derives from the run's seed.
//
// Call Initialise() or Restore() first. Threads: one caller at a time.
class Algorithm {
 public:
  virtual ~Algorithm() = default;

  virtual absl::Status Initialise(const std::stop_token& stop) = 0;

  // After Restore(Save()), a new algorithm continues exactly as this one would.
  virtual TensorFile Save() const = 0;
  virtual absl::Status Restore(const TensorFile& saved) = 0;

  virtual const PolicyWeights& policy() const = 0;

  // Epochs count from 1.
  virtual RolloutPlan Plan(int epoch) const = 0;
  // The policy that is to roll that plan out.
  virtual const PolicyWeights& Sampler(int /*epoch*/) const { return policy(); }

  // `batch` is what `plan`, from Plan(), gave under Sampler(). An error, Cancelled too, changes
  // nothing.
  virtual absl::StatusOr<UpdateReport> Update(const RolloutPlan& plan, Trajectories batch,
                                              const std::stop_token& stop) = 0;
};

// The batch that `rollout` describes.
RolloutPlan TrainingPlan(const RunConfig& config, int epoch);

// A KeyError() if the config does not fit the environment or this machine.
absl::Status CheckAlgorithm(const RunConfig& config, const EnvSpec& spec, int threads);

// The algorithm that the config names, after that check. `pool` must outlive it.
absl::StatusOr<std::unique_ptr<Algorithm>> MakeAlgorithm(const RunConfig& config,
                                                         const EnvSpec& spec, ThreadPool& pool);

}  // namespace roam
