#include "tests/support/corridor.h"

#include <algorithm>
#include <cmath>

#include "core/base/system/wait.h"

namespace roam {
namespace {

struct Quirks {
  double sleep_seconds;
  bool poisoned;
  bool discrete;
  bool dense;
};

class CorridorSimulation final : public Simulation {
 public:
  CorridorSimulation(Quirks quirks, bool rewarded) : quirks_(quirks), rewarded_(rewarded) {}

  void Reset(const CmpDraw& /*draw*/, Rng& rng) override {
    position_ = static_cast<int>(rng.Bits() % 2);
    steps_ = 0;
  }

  StepOutcome Step(std::span<const float> action, Rng& /*rng*/) override {
    if (quirks_.sleep_seconds > 0) Pause(quirks_.sleep_seconds, {});
    position_ += static_cast<int>(action[0]) - 1;
    ++steps_;
    if (position_ < 0) return {.ending = Ending::kDiverged};
    if (position_ == kCorridorExit) return {.ending = Ending::kTerminated, .reward = Reward()};
    return {.ending = steps_ == kCorridorTimeLimit ? Ending::kTruncated : Ending::kNone,
            .reward = Reward()};
  }

  void Observe(std::span<float> observation, std::span<float> features) const override {
    const bool broken = position_ < 0 || (quirks_.poisoned && steps_ > 0);
    std::ranges::fill(observation, broken ? NAN : 0);
    if (!broken && quirks_.discrete) observation[0] = static_cast<float>(position_);
    if (!broken && !quirks_.discrete) observation[position_] = 1;
    features[0] = position_ < 0 ? NAN : static_cast<float>(position_);
    features[1] = static_cast<float>(steps_);
  }

 private:
  float Reward() const {
    if (!rewarded_) return 0;
    if (quirks_.dense) return 1 - static_cast<float>(std::abs(position_ - 2)) / 2;
    return position_ == kCorridorExit ? 1 : 0;
  }

  Quirks quirks_;
  bool rewarded_;
  int position_ = 0;
  int steps_ = 0;
};

class Corridor final : public Domain {
 public:
  explicit Corridor(Quirks quirks) : quirks_(quirks) {}

  EnvSpec Describe() const override {
    EnvSpec spec;
    spec.observation = {
        .shape = {2, 3, 1}, .low = std::vector(6, 0.0F), .high = std::vector(6, INFINITY)};
    if (quirks_.discrete) spec.observation = Space::Discrete(kCorridorExit + 1);
    spec.action = Space::Discrete(3);
    spec.features = {"position", "steps"};
    spec.cmps = {{.name = "corridor"}};
    spec.evaluation = {.episodes = 4, .group_size = 2, .horizon = 30, .k = 3, .features = {0, 1}};
    spec.tasks = {"exit"};
    spec.model_hash = "corridor-1";
    return spec;
  }

  std::unique_ptr<Simulation> NewSimulation(const std::string& task) const override {
    return std::make_unique<CorridorSimulation>(quirks_, !task.empty());
  }

 private:
  Quirks quirks_;
};

}  // namespace

std::unique_ptr<Domain> ReadCorridor(Settings env) {
  return std::make_unique<Corridor>(Quirks{.sleep_seconds = env.Number("sleep_seconds", 0),
                                           .poisoned = env.Flag("poisoned", false),
                                           .discrete = env.Flag("discrete", false),
                                           .dense = env.Flag("dense", false)});
}

}  // namespace roam
