#include "envserver/classic/mountain_car.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "envserver/domain/cmp_class.h"

namespace roam {
namespace {

constexpr Interval kTrack = {.low = -1.2, .high = 0.6};
constexpr Interval kSpeeds = {.low = -0.07, .high = 0.07};
constexpr double kWall = 0.45;
constexpr size_t kPower = 0;
constexpr size_t kGravity = 1;

class MountainCarSimulation final : public Simulation {
 public:
  void Reset(const CmpDraw& draw, Rng& rng) override {
    power_ = draw.parameters[kPower];
    gravity_ = draw.parameters[kGravity];
    position_ = rng.Uniform(-0.6, -0.4);
    velocity_ = 0;
  }

  StepOutcome Step(std::span<const float> action, Rng& /*rng*/) override {
    velocity_ = std::clamp(velocity_ + power_ * action[0] - gravity_ * std::cos(3 * position_),
                           kSpeeds.low, kSpeeds.high);
    position_ += velocity_;
    if (position_ <= kTrack.low) {
      position_ = kTrack.low;
      velocity_ = std::max(velocity_, 0.0);
    } else if (position_ > kWall) {
      position_ = kWall;
      velocity_ = 0;
    }
    return {};
  }

  void Observe(std::span<float> observation, std::span<float> features) const override {
    observation[0] = features[0] = static_cast<float>(position_);
    observation[1] = features[1] = static_cast<float>(velocity_);
  }

 private:
  double power_ = 0;
  double gravity_ = 0;
  double position_ = 0;
  double velocity_ = 0;
};

class MountainCar final : public Domain {
 public:
  explicit MountainCar(std::vector<CmpSpec> cmps) : cmps_(std::move(cmps)) {}

  EnvSpec Describe() const override {
    EnvSpec spec;
    spec.observation = Space::Box({kTrack.low, kSpeeds.low}, {kTrack.high, kSpeeds.high});
    spec.action = Space::Cube(1, 1);
    spec.features = {"position", "velocity"};
    spec.cmps = cmps_;
    spec.heatmap = {.horizontal = {.feature = 0, .range = kTrack, .bins = 12},
                    .vertical = {.feature = 1, .range = kSpeeds, .bins = 11}};
    spec.evaluation = {
        .episodes = 100, .group_size = 20, .horizon = 400, .k = 4, .features = {0, 1}};
    return spec;
  }

  std::unique_ptr<Simulation> NewSimulation(const std::string& /*task*/) const override {
    return std::make_unique<MountainCarSimulation>();
  }

 private:
  std::vector<CmpSpec> cmps_;
};

}  // namespace

std::unique_ptr<Domain> ReadMountainCar(Settings env) {
  CmpClass read = ReadCmpClass(std::move(env), [](Settings entry, CmpSpec& cmp) {
    const auto parameter = [&](const char* name, double usual) {
      return CmpParameter{.name = name,
                          .range = entry.Range(name, {.low = usual, .high = usual}, Between(0, 1))};
    };
    cmp.parameters = {parameter("power", 0.0015), parameter("gravity", 0.0025)};
  });
  return std::make_unique<MountainCar>(std::move(read.cmps));
}

}  // namespace roam
