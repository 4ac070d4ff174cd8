#include "envserver/mujoco/robot_fit.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "absl/strings/str_join.h"
#include "core/base/text.h"
#include "envserver/mujoco/control_settings.h"
#include "envserver/mujoco/model_copy.h"
#include "envserver/mujoco/remarks.h"
#include "envserver/mujoco/rounding.h"
#include "envserver/mujoco/standing.h"

namespace roam {
namespace {

constexpr double kMostTilt = 1;
// A base that leans further at the start is not meant to have its z axis up.
constexpr double kMostTiltAtStart = 0.5;

class RobotFitter {
 public:
  RobotFitter(Settings env, const std::vector<std::shared_ptr<const mjModel>>& models)
      : env_(std::move(env)) {
    for (const auto& model : models) fit_.robots.push_back({.model = model});
  }

  RobotFit Fit(RobotRules& rules) {
    ReadStarts();
    for (Robot& robot : fit_.robots) Study(robot);
    const ControlChoice choice = ReadControl(env_, studied_, rules.frame_skip, fit_.remarks);
    rules.frame_skip = choice.frame_skip;
    rules.knows_servos = true;
    rules.reset_noise.heading =
        env_.Section("reset_noise").Number("heading", 0, Between(0, 2 * std::numbers::pi));
    if (rules.reset_noise.heading > 0) NeedFreeBase(env_.Section("reset_noise"), "heading");
    ReadView();
    ChooseFeatures();
    ChooseLimits(choice);
    Install(choice);
    return std::move(fit_);
  }

 private:
  const Anatomy& anatomy() const { return studied_[0].anatomy; }

  void NeedFreeBase(Settings settings, const char* key) const {
    if (std::ranges::any_of(fit_.robots, [](const Robot& robot) { return robot.free_joint < 0; }))
      settings.Abandon(key, "needs a robot whose base has a free joint");
  }

  void ReadStarts() {
    std::string usual = NameOfUsualStart(*fit_.robots[0].model);
    for (const Robot& robot : fit_.robots) {
      if (NameOfUsualStart(*robot.model) != usual) usual = "auto";
    }
    const std::string name = env_.Text("keyframe", usual);
    for (Robot& robot : fit_.robots) {
      const absl::StatusOr<Start> start = FindStart(*robot.model, name);
      if (!start.ok()) env_.Abandon("keyframe", start.status().message());
      robot.start = start.value_or(Start());
    }
    if (const mjtSize keyframes = fit_.robots[0].model->nkey;
        !env_.Has("keyframe") && keyframes > 0) {
      fit_.remarks.push_back(Remark("keyframe", name,
                                    name == "none"   ? "no keyframe is named start or home"
                                    : keyframes == 1 ? "the model's only one"
                                                     : "episodes start there"));
    }
  }

  void Study(Robot& robot) {
    const mjModel& model = *robot.model;
    const DataPtr start = PoseAtStart(model, robot.start);
    const Anatomy found = StudyAnatomy(model, *start);
    studied_.push_back(
        {.model = &model, .anatomy = found, .servos = FindServos(model, found, *start)});
    robot.free_joint = found.free_joint;
    fit_.also_observed.push_back(found.ends);
  }

  void ReadView() {
    const bool legged = anatomy().kind == RobotKind::kLegged;
    const bool own = env_.Choice("view", legged ? "own" : "world", {"world", "own"}) == "own";
    if (own) NeedFreeBase(env_, "view");
    for (Robot& robot : fit_.robots) robot.own_view = own && robot.free_joint >= 0;
    if (own && !env_.Has("view"))
      fit_.remarks.push_back(Remark("view", "own", "a gait then works in every direction"));
  }

  void ChooseFeatures() {
    const auto agrees = [&](const Drivable& model) {
      return model.anatomy.place == anatomy().place;
    };
    if (std::ranges::all_of(studied_, agrees)) fit_.features = anatomy().place;
    if (env_.Has("features")) return;
    fit_.remarks.push_back(Remark("features",
                                  absl::StrCat("[", absl::StrJoin(fit_.features, ", "), "]"),
                                  fit_.features.empty() ? "which stands for all joint positions"
                                  : anatomy().kind == RobotKind::kArm ? "where the arm's end is"
                                                                      : "where the base is"));
  }

  // Each model of the class must be able to keep them.
  void ChooseLimits(const ControlChoice& choice) {
    double tilt = 0;
    double height = HUGE_VAL;
    bool legged = true;
    for (size_t i = 0; i < studied_.size(); ++i) {
      const auto& [model, found, usual_servos] = studied_[i];
      const bool has_legs = found.kind == RobotKind::kLegged;
      legged = legged && has_legs;
      if (found.free_joint < 0 || !HasGravity(*model)) continue;
      const Control& control = choice.controls[i];
      const bool raw = control.mode == ControlMode::kRaw;
      const Standing standing =
          TryStanding(*model, fit_.robots[i].start, found, raw ? usual_servos : control.servos);
      tilt = std::max(tilt, standing.tilt_at_start);
      height = std::min(height, HalfOf(standing.height));
      if (!standing.falls_for_ever) continue;
      fit_.remarks.push_back(Remark(
          "model", "as it is",
          absl::StrCat("but nothing holds ", Quoted(NameInModel(*model, mjOBJ_BODY, found.root)),
                       " up, so it falls; a scene with a floor may lie beside this file")));
    }
    if (!legged) return;
    const std::string base = "body:" + NameInModel(*studied_[0].model, mjOBJ_BODY, anatomy().root);
    if (tilt < kMostTiltAtStart)
      fit_.limits.emplace_back(base + ".tilt", Interval{.low = -HUGE_VAL, .high = kMostTilt});
    if (std::isfinite(height))
      fit_.limits.emplace_back(base + ".z", Interval{.low = height, .high = HUGE_VAL});
  }

  // The ground need not be at 0, and its own height is kept to a centimetre.
  static double HalfOf(const std::optional<Interval>& height) {
    if (!height || height->length() <= 0) return -HUGE_VAL;
    const double ground = std::round(100 * height->low) / 100;
    return ToDigits(ground + ToDigits((height->high - ground) / 2, 2), 8);
  }

  void Install(const ControlChoice& choice) {
    std::optional<mjtCone> cone;
    if (env_.Has("cone")) cone = env_.Option<mjtCone>("cone", {"pyramidal", "elliptic"});
    for (size_t i = 0; i < fit_.robots.size(); ++i) {
      Robot& robot = fit_.robots[i];
      robot.control = choice.controls[i];
      ModelPtr model = CopySharingAssets(*robot.model);
      if (robot.control.mode != ControlMode::kRaw) InstallServos(robot.control.servos, *model);
      if (choice.timestep) model->opt.timestep = *choice.timestep;
      if (cone) model->opt.cone = *cone;
      // The deleter keeps the owner of the assets alive.
      robot.model = {model.release(),
                     [owner = robot.model](mjModel* copy) { mj_deleteModel(copy); }};
    }
  }

  Settings env_;
  RobotFit fit_;
  std::vector<Drivable> studied_;  // By model.
};

}  // namespace

RobotFit FitRobots(Settings env, const std::vector<std::shared_ptr<const mjModel>>& models,
                   RobotRules& rules) {
  return RobotFitter(std::move(env), models).Fit(rules);
}

}  // namespace roam
