#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stop_token>
#include <vector>

#include "core/base/rollout/constraints.h"
#include "core/base/rollout/source.h"
#include "learner/entropy/measure.h"

namespace roam {

// A few episodes of noise, which tell what a spec cannot. Their seed is the same for every run, so
// that runs of one config choose alike. Each question plays only what is not there yet.
class Trial {
 public:
  // It takes at most `most_steps`. All references must outlive it.
  Trial(const EnvSpec& spec, TrajectorySource& source, ThreadPool& pool, int64_t most_steps,
        std::stop_token stop);

  int64_t steps() const { return steps_; }
  bool fitted() const { return trajectories_ > 0; }

  // The length at which the environment itself cuts episodes, if it does so soon enough.
  absl::StatusOr<std::optional<int>> TimeLimit();

  // The rest play episodes of up to this many steps. False if the budget leaves too few.
  bool Fit(int horizon);

  struct Feature {
    bool moved = false;  // Whether other actions from the same start gave other values.
    bool whole = true;
    double deviation = 0;
    double stillness = 0;  // The share of steps on which it all but kept its value.
  };
  // Of each of the spec's features.
  absl::StatusOr<std::vector<Feature>> Features();

  absl::StatusOr<double> LargestObservation();

  // The shortest time, in steps, for which random actions must be held to get nearly as far as
  // with any longer one.
  absl::StatusOr<int> BestHold(const EntropyMeasure& measure, const Constraints& constraints);

  // The mean squared distance between the starts of two episodes in one CMP, as a share of that
  // between their later states.
  absl::StatusOr<double> StartSpread(const EntropyMeasure& measure);

  // Whether white noise ends most episodes before their time.
  absl::StatusOr<bool> NoiseIsFatal();

 private:
  RolloutPlan PlanFor(int hold) const;
  absl::StatusOr<Trajectories> Play(const RolloutPlan& plan);
  absl::StatusOr<const Trajectories*> Held(int hold);

  const EnvSpec& spec_;
  TrajectorySource& source_;
  ThreadPool& pool_;
  int64_t most_steps_;
  std::stop_token stop_;
  int64_t steps_ = 0;
  int horizon_ = 0;
  int trajectories_ = 0;
  std::vector<int> holds_;
  std::map<int, Trajectories> played_;  // By hold.
};

// The measure for a trial's questions. If it fails, the agent will say why.
absl::StatusOr<EntropyMeasure> MeasureOf(RunConfig config, const EnvSpec& spec);

}  // namespace roam
