#include "envserver/mujoco/robot_simulation.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <optional>
#include <utility>

#include "core/base/system/log.h"
#include "envserver/domain/tasks.h"
#include "envserver/mujoco/dynamics.h"
#include "envserver/mujoco/ray_caster.h"

namespace roam {
namespace {

constexpr double kClockPerStep = 0.001;

Interval ControlRange(const mjModel& model, int64_t control) {
  return {.low = model.actuator_ctrlrange[2 * control],
          .high = model.actuator_ctrlrange[2 * control + 1]};
}

// False for NaN too.
bool AllWithin(const mjtNum* values, mjtSize count, double limit) {
  return std::all_of(values, values + count, [=](double x) { return std::abs(x) <= limit; });
}

class RobotSimulation final : public Simulation {
 public:
  RobotSimulation(const std::vector<std::shared_ptr<const Robot>>& robots, const RobotRules& rules,
                  RobotTask task)
      : robots_(robots), rules_(rules), task_(std::move(task)) {}

  void Reset(const CmpDraw& draw, Rng& rng) override {
    if (robot_ == nullptr || draw != draw_) Become(draw);
    ResetToStart(*model_, *data_);
    has_goal_ = task_.arrived && (!task_.is_set_in || task_.is_set_in(draw.cmp));
    if (has_goal_ && task_.draw_start) {
      const std::span<const float> state = task_.draw_start(rng);
      std::ranges::copy(state.first(model_->nq), data_->qpos);
      std::ranges::copy(state.last(model_->nv), data_->qvel);
    } else {
      AddResetNoise(rng);
    }
    if (has_goal_) start_ = {data_->qpos[0], data_->qpos[1]};
    mj_normalizeQuat(model_, data_->qpos);
    mj_kinematics(model_, data_.get());
    steps_ = 0;
  }

  StepOutcome Step(std::span<const float> action, Rng& /*rng*/) override {
    for (int64_t i = 0; i < model_->nu; ++i) {
      const Interval range = ControlRange(*model_, i);
      const bool scaled = rules_.scale_actions && model_->actuator_ctrllimited[i];
      data_->ctrl[i] = scaled ? range.middle() + action[i] * range.length() / 2 : action[i];
    }
    ++steps_;
    if (!Advance()) return {.ending = Ending::kDiverged};
    return OutcomeOf(has_goal_ && task_.arrived(*data_, start_));
  }

  void Observe(std::span<float> observation, std::span<float> features) const override {
    const auto read = [&](const Quantity& quantity) {
      return static_cast<float>(quantity.In(*data_));
    };
    std::ranges::transform(robot_->observed, observation.begin(), read);
    if (rules_.clock) observation.back() = static_cast<float>(kClockPerStep * steps_);
    std::ranges::transform(robot_->unobserved, std::ranges::copy(observation, features.begin()).out,
                           read);
  }

  // On a copy, so that the simulation cannot be affected.
  Picture Render(int size) override {
    const DataPtr copy(mj_copyData(nullptr, model_, data_.get()));
    if (!framing_) framing_ = FrameRobot(*model_);
    return CastRays(*model_, *copy, *framing_, size);
  }

 private:
  void AddResetNoise(Rng& rng) {
    const ResetNoise& noise = rules_.reset_noise;
    for (mjtNum& position : std::span(data_->qpos, model_->nq))
      position += noise.position * rng.Uniform(-1, 1);
    for (mjtNum& velocity : std::span(data_->qvel, model_->nv)) {
      velocity += noise.velocity *
                  (noise.velocity_shape == NoiseShape::kNormal ? rng.Normal() : rng.Uniform(-1, 1));
    }
  }

  void Become(const CmpDraw& draw) {
    const Robot* robot = robots_[draw.cmp].get();
    if (robot != robot_) data_.reset(mj_makeData(robot->model.get()));
    robot_ = robot;
    const bool plain =
        std::ranges::all_of(draw.parameters, [](double factor) { return factor == 1; });
    scaled_model_ = plain ? nullptr : ScaleDynamics(*robot->model, draw.parameters, *data_);
    model_ = plain ? robot->model.get() : scaled_model_.get();
    needs_kinematics_ = std::ranges::any_of(robot->observed, &Quantity::NeedsKinematics) ||
                        std::ranges::any_of(robot->unobserved, &Quantity::NeedsKinematics);
    framing_.reset();
    draw_ = draw;
  }

  // False if the simulation broke down.
  bool Advance() {
    try {
      for (int i = 0; i < rules_.frame_skip; ++i) {
        mj_step(model_, data_.get());
        if (!IsSound()) return false;
      }
      // mj_step() leaves the bodies where they were before it.
      if (needs_kinematics_) mj_kinematics(model_, data_.get());
      return true;
    } catch (const MujocoError& error) {
      static std::once_flag once;
      std::call_once(once, [&] {
        Warn("MuJoCo failed within a step, which counts as diverged: ", error.what());
      });
      // Its work memory was left in mid-use.
      data_.reset(mj_makeData(model_));
      return false;
    }
  }

  // MuJoCo warns when it resets a simulation by itself, or drops contacts for lack of memory. But
  // it waits for speeds of 1e10, and the flight up to there would pass for exploration.
  bool IsSound() const {
    return std::ranges::all_of(data_->warning,
                               [](const mjWarningStat& kind) { return kind.number == 0; }) &&
           AllWithin(data_->qvel, model_->nv, rules_.max_speed) &&
           AllWithin(data_->qpos, model_->nq, mjMAXVAL) &&
           AllWithin(data_->act, model_->na, mjMAXVAL);
  }

  const std::vector<std::shared_ptr<const Robot>>& robots_;
  const RobotRules& rules_;
  RobotTask task_;
  CmpDraw draw_;
  const Robot* robot_ = nullptr;
  ModelPtr scaled_model_;
  const mjModel* model_ = nullptr;  // The robot's, or the scaled one.
  DataPtr data_;
  bool needs_kinematics_ = false;
  std::optional<Framing> framing_;  // Of `model_`, once it has been drawn.
  bool has_goal_ = false;
  Place start_{};
  int steps_ = 0;
};

}  // namespace

Space ActionSpace(const mjModel& model, const RobotRules& rules) {
  Space space = Space::Cube(static_cast<int>(model.nu), INFINITY);
  for (int64_t i = 0; i < model.nu; ++i) {
    if (!model.actuator_ctrllimited[i]) continue;
    const Interval range =
        rules.scale_actions ? Interval{.low = -1, .high = 1} : ControlRange(model, i);
    space.low[i] = static_cast<float>(range.low);
    space.high[i] = static_cast<float>(range.high);
  }
  return space;
}

std::unique_ptr<Simulation> MakeRobotSimulation(
    const std::vector<std::shared_ptr<const Robot>>& robots, const RobotRules& rules,
    RobotTask task) {
  return std::make_unique<RobotSimulation>(robots, rules, std::move(task));
}

}  // namespace roam
