#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/policy/architecture.h"
#include "core/base/rollout/trajectories.h"
#include "learner/entropy/particles.h"
#include "learner/update/adam.h"

namespace roam {

// Seconds spent, by the name of the phase.
using PhaseSeconds = std::map<std::string, double>;

// All that an update changes.
struct LearnerState {
  PolicyWeights policy;
  Adam adam;
};

// The batch as it was sampled.
struct BatchScore {
  static BatchScore Of(const GroupEstimators& groups) {
    BatchScore score;
    for (const auto& group : groups) {
      score.entropies.push_back(group->Entropy());
      score.coincident += group->coincident();
    }
    return score;
  }

  std::vector<double> entropies;  // Of each group.
  int64_t coincident = 0;         // Particles in a heap of more than k.
};

// A candidate's parameters, judged on the batch by importance sampling.
struct StepScore {
  double cvar = 0;
  double kl = 0;  // Averaged over the groups.
};

// The arithmetic of one αMEPOL epoch, on some device. The algorithm decides; the engine computes.
//
// Call order: Begin(), then any number of [Differentiate(), one or more TryStep(), Accept()], of
// which the last may lack its Accept(), then End().
// Threads: one caller at a time.
class UpdateEngine {
 public:
  struct Options {
    EntropyOptions entropy;
    double alpha = 1;
    int64_t activation_cache_bytes = 0;
  };

  virtual ~UpdateEngine() = default;

  // Finds neighbours, and scores the actions under `start`'s policy, which sampled them. `batch`
  // must stay valid until End().
  virtual absl::StatusOr<BatchScore> Begin(const Trajectories& batch,
                                           const LearnerState& start) = 0;

  // Computes the gradient of the CVaR at the accepted parameters.
  virtual absl::Status Differentiate() = 0;

  // Takes an Adam step from the accepted parameters, and scores where it leads. The moments move
  // whether or not the step is then accepted.
  virtual absl::StatusOr<StepScore> TryStep(double learning_rate) = 0;

  virtual void Accept() = 0;

  // Returns the accepted parameters and the moments, and adds to `phases` where the time went.
  virtual absl::StatusOr<LearnerState> End(PhaseSeconds& phases) = 0;
};

}  // namespace roam
