#pragma once

#include <cstdint>
#include <stop_token>

#include "absl/status/statusor.h"
#include "core/base/formats/safetensors.h"
#include "learner/optimise/experience.h"
#include "learner/optimise/normaliser.h"
#include "learner/optimise/policy_step.h"

namespace roam {

// All that improving a policy on rewards changes.
struct ActorCritic {
  LearnerState actor;
  LearnerState critic;
  ObservationMoments moments;

  void Save(TensorFile& file) const;
};

struct Improvement {
  PolicyStep step;
  double critic_error = 0;  // The mean squared one, before the fit.
  PhaseSeconds phases;
};

// Improves a policy on rewards: advantages by the critic, a step of PPO or TRPO, then the critic's
// fit.
//
// Threads: immutable.
class Optimiser {
 public:
  Optimiser(OptimiserConfig config, EnvSpec spec, CriticContext context, Compute compute);

  // Gives the policy a fresh critic.
  ActorCritic Start(PolicyWeights policy, uint64_t seed) const;
  absl::StatusOr<ActorCritic> Restore(const TensorFile& saved) const;

  // `state`'s policy sampled the lesson, which is its `epoch`-th. After an error, `state` is of no
  // use.
  absl::StatusOr<Improvement> Improve(const Lesson& lesson, int epoch, ActorCritic& state,
                                      const std::stop_token& stop) const;

 private:
  struct Judgement {
    Floats advantages;
    Floats targets;  // For the critic.
    double critic_error = 0;
  };

  Judgement Judge(const Lesson& lesson, const Experience& experience, const Floats& values) const;
  // Changes the policy's parameters and its normaliser. The KL that it reports is of both.
  absl::StatusOr<PolicyStep> StepPolicy(const Lesson& lesson, const Floats& advantages,
                                        double learning_rate, Rng& rng, Experience& experience,
                                        ActorCritic& state, const std::stop_token& stop) const;

  OptimiserConfig config_;
  EnvSpec spec_;
  CriticContext context_;
  Compute compute_;
};

}  // namespace roam
