#include "tabular/trial/sampled.h"

#include <cmath>
#include <functional>
#include <optional>
#include <vector>

#include "core/base/status.h"
#include "tabular/trial/tree_search.h"

namespace roam::tabular {
namespace {

constexpr int kPilotRounds = 2;

using Actor = std::function<int(Walk&, Rng&)>;

absl::StatusOr<Performance> Sample(const Trials& trials, const SamplingOptions& options, int round,
                                   const std::function<Actor()>& new_actor) {
  std::vector<Atom> atoms(options.episodes);
  ROAM_RETURN_IF_ERROR(options.pool->ForEach(options.episodes, [&](int64_t episode) {
    Rng world(StreamSeed(options.seed, Purpose::kEnvironment, {round, episode}));
    Rng own(StreamSeed(options.seed, Purpose::kActionNoise, {round, episode}));
    const Actor actor = new_actor();
    Walk walk(trials, world);
    while (!walk.over()) {
      if (options.stop.stop_requested()) return Interrupted();
      walk.Step(actor(walk, own), world);
    }
    atoms[episode] = {walk.score(), 1.0 / options.episodes};
    return absl::OkStatus();
  }));
  Performance result = Summarise(trials, std::move(atoms));
  double variance = 0;
  for (const auto& [score, probability] : result.distribution) {
    variance +=
        probability * std::pow(trials.Utility(score, result.value_at_risk) - result.value, 2);
  }
  if (options.episodes > 1) result.standard_error = std::sqrt(variance / (options.episodes - 1));
  return result;
}

}  // namespace

absl::StatusOr<Performance> SamplePolicy(const Trials& trials, const Policy& policy,
                                         const SamplingOptions& options) {
  return Sample(trials, options, 0, [&]() -> Actor {
    return [&](Walk& walk, Rng& rng) { return rng.Weighted(policy[walk.state()]); };
  });
}

// Each round's value at risk is the best threshold for that round's policy, so the rounds climb,
// though perhaps only to a local optimum.
absl::StatusOr<Performance> SampleTreeSearch(const Trials& trials, const SamplingOptions& options) {
  std::optional<double> threshold;
  const auto new_actor = [&]() -> Actor {
    return [&, search = TreeSearch(trials, threshold)](Walk& walk, Rng& rng) mutable {
      return search.Choose(walk, options.simulations, rng);
    };
  };
  for (int round = 1; trials.task().goal == TrialGoal::kCvar && round <= kPilotRounds; ++round) {
    ROAM_ASSIGN_OR_RETURN(const Performance pilot, Sample(trials, options, round, new_actor));
    threshold = pilot.value_at_risk;
  }
  return Sample(trials, options, 0, new_actor);
}

}  // namespace roam::tabular
