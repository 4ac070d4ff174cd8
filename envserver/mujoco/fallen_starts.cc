#include "envserver/mujoco/fallen_starts.h"

#include <utility>

#include "envserver/mujoco/model_files.h"

namespace roam {
namespace {

constexpr int kEarliestStep = 102;
constexpr int kLastStep = 5000;
constexpr int kMaxAttempts = 100;
constexpr size_t kTorsoHeight = 2;

}  // namespace

FallenStarts::FallenStarts(std::string model, const RobotRules& rules, double height)
    : model_(std::move(model)), rules_(rules), height_(height) {}

std::span<const float> FallenStarts::Draw(Rng& rng) {
  const int place = static_cast<int>(rng.Bits() % kSize);
  Start& start = starts_[place];
  const std::scoped_lock lock(start.mutex);
  if (start.state.empty()) start.state = Fall(place);
  return start.state;
}

std::vector<float> FallenStarts::Fall(int place) const {
  const absl::StatusOr<LoadedModel> loaded = LoadBuiltInModel(model_);
  if (!loaded.ok()) throw MujocoError(std::string(loaded.status().message()));
  Robot robot = PlainRobot(loaded->model, rules_);
  robot.observed = QuantityNames(*loaded->model).state();
  const std::vector robots = {std::make_shared<const Robot>(robot)};
  const std::unique_ptr<Simulation> simulation = MakeRobotSimulation(robots, rules_);
  const Space space = robot.control.ActionSpace(*robot.model);

  std::vector<float> action(space.width());
  std::vector<float> state(robot.observed.size());
  Rng rng(StreamSeed(0, Purpose::kEnvironment, {place}));
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    simulation->Reset({}, rng);
    for (int step = 1; step <= kLastStep; ++step) {
      for (size_t i = 0; i < action.size(); ++i)
        action[i] = static_cast<float>(rng.Uniform(space.low[i], space.high[i]));
      if (simulation->Step(action, rng).ending != Ending::kNone) break;
      simulation->Observe(state, {});
      if (step >= kEarliestStep && state[kTorsoHeight] < height_) return state;
    }
  }
  throw MujocoError("random actions did not make the robot of " + model_ + " fall");
}

}  // namespace roam
