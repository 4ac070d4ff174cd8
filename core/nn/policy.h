#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "core/base/policy/architecture.h"
#include "core/base/random.h"
#include "core/base/rollout/trajectories.h"

namespace roam {

// Acts for a fixed number of slots, and holds whatever the policy remembers of each.
//
// Threads: one caller at a time. Valid as long as its policy is.
class PolicySession {
 public:
  virtual ~PolicySession() = default;

  // Samples `actions` [slots, action width] for `observations` [slots, observation width]. Slot i
  // draws from `noise[i]` alone, and other slots affect it by rounding at most.
  virtual absl::Status Act(std::span<const float> observations, std::span<Rng> noise,
                           std::span<float> actions) = 0;

  // Tells that the slot's next observation starts a new episode.
  virtual void Forget(int slot) = 0;
};

// All that an actor needs of a policy.
class Behaviour {
 public:
  virtual ~Behaviour() = default;
  virtual std::unique_ptr<PolicySession> StartSession(int slots) const = 0;
};

// What a forward pass leaves for the backward pass. Reusing one saves its allocations.
class Tape {
 public:
  virtual ~Tape() = default;
};

// A stochastic policy on the CPU. It scores whole trajectories, so that it may have memory.
//
// Every call computes on the calling thread alone, and its result depends only on its arguments and
// the parameters. Wrong sizes are InvalidArgument.
// Threads: const calls may overlap; SetParameters() needs sole access.
class Policy : public Behaviour {
 public:
  virtual const PolicyWeights& weights() const = 0;
  virtual absl::Status SetParameters(std::span<const float> parameters) = 0;

  virtual std::unique_ptr<Tape> NewTape() const = 0;
  virtual int64_t TapeBytesPerStep() const = 0;

  // Writes ln pi(a_t | history) of every step to `log_probs`.
  virtual absl::Status LogProbs(const TrajectoryView& steps, Tape& tape,
                                std::span<double> log_probs) const = 0;

  // Adds the gradient of the sum of coefficients[t] * ln pi(a_t | history) to `gradient`. `tape`
  // comes from LogProbs() of the same steps and parameters.
  virtual absl::Status AddGradient(const TrajectoryView& steps, const Tape& tape,
                                   std::span<const double> coefficients,
                                   std::span<float> gradient) const = 0;
};

// InvalidArgument if the parameters do not fit the architecture.
absl::StatusOr<std::unique_ptr<Policy>> MakePolicy(PolicyWeights weights);

// The same, or a mixture of such policies.
absl::StatusOr<std::unique_ptr<Behaviour>> MakeBehaviour(PolicyWeights weights);

}  // namespace roam
