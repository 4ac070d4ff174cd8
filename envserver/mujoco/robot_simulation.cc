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
    ResetToStart(*model_, robot_->start, *data_);
    AimAtStart(robot_->control.servos, *model_, *data_);
    has_goal_ = task_.arrived && (!task_.is_set_in || task_.is_set_in(draw.cmp));
    if (has_goal_ && task_.draw_start) {
      const std::span<const float> state = task_.draw_start(rng);
      std::ranges::copy(state.first(model_->nq), data_->qpos);
      std::ranges::copy(state.last(model_->nv), data_->qvel);
    } else {
      AddResetNoise(*model_, robot_->start, rules_.reset_noise, robot_->free_joint, rng, *data_);
    }
    if (has_goal_ || robot_->own_view) {
      const mjtNum* base = data_->qpos + (has_goal_ ? 0 : model_->jnt_qposadr[robot_->free_joint]);
      start_ = {base[0], base[1]};
    }
    mj_normalizeQuat(model_, data_->qpos);
    mj_kinematics(model_, data_.get());
    steps_ = 0;
  }

  StepOutcome Step(std::span<const float> action, Rng& /*rng*/) override {
    ++steps_;
    if (!Advance(action)) return {.ending = Ending::kDiverged};
    return OutcomeOf(has_goal_ && task_.arrived(*data_, start_));
  }

  void Observe(std::span<float> observation, std::span<float> features) const override {
    const auto read = [&](const Quantity& quantity) {
      return static_cast<float>(quantity.array != nullptr ? quantity.In(*data_)
                                                          : kClockPerStep * steps_);
    };
    if (robot_->own_view) {
      ObserveOwnView(*model_, *data_, robot_->free_joint, start_, observation);
      observation = observation.subspan(kOwnViewWidth);
    }
    std::ranges::transform(robot_->observed, observation.begin(), read);
    robot_->control.Observe(*model_, *data_, observation.subspan(robot_->observed.size()));
    std::ranges::transform(robot_->features, features.begin(), read);
  }

  // On a copy, so that the simulation cannot be affected.
  Picture Render(int size) override {
    const DataPtr copy(mj_copyData(nullptr, model_, data_.get()));
    if (!framing_) framing_ = FrameRobot(*model_, robot_->start);
    return CastRays(*model_, *copy, *framing_, size);
  }

 private:
  void Become(const CmpDraw& draw) {
    const Robot* robot = robots_[draw.cmp].get();
    if (robot != robot_) data_.reset(mj_makeData(robot->model.get()));
    robot_ = robot;
    const bool plain =
        std::ranges::all_of(draw.parameters, [](double factor) { return factor == 1; });
    scaled_model_ =
        plain ? nullptr
              : ScaleDynamics(*robot->model, draw.parameters, rules_.knows_servos, *data_);
    model_ = plain ? robot->model.get() : scaled_model_.get();
    needs_kinematics_ = std::ranges::any_of(robot->features, &Quantity::NeedsKinematics);
    framing_.reset();
    draw_ = draw;
  }

  // False if the simulation broke down.
  bool Advance(std::span<const float> action) {
    try {
      for (int i = 0; i < rules_.frame_skip; ++i) {
        robot_->control.Apply(*model_, action, *data_);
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

  // MuJoCo waits for speeds of 1e10 before it warns, and the flight up to there would pass for
  // exploration.
  bool IsSound() const {
    return !HasWarned(*data_) && AllWithin(data_->qvel, model_->nv, rules_.max_speed) &&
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

std::unique_ptr<Simulation> MakeRobotSimulation(
    const std::vector<std::shared_ptr<const Robot>>& robots, const RobotRules& rules,
    RobotTask task) {
  return std::make_unique<RobotSimulation>(robots, rules, std::move(task));
}

}  // namespace roam
