#include "envserver/mujoco/control_settings.h"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "absl/strings/str_join.h"
#include "envserver/mujoco/remarks.h"

namespace roam {
namespace {

constexpr double kLongestServoStep = 0.005;
constexpr double kUsualReach = 0.5;
constexpr double kUsualSpeed = 3;

const std::vector<std::string>& ControlModeNames() {
  static const std::vector<std::string> kNames = {"raw", "servo", "delta"};
  return kNames;
}

std::string ShowNumbers(const std::vector<double>& numbers) {
  const std::string joined = absl::StrJoin(numbers, ", ");
  return numbers.size() == 1 ? joined : absl::StrCat("[", joined, "]");
}

class ControlReader {
 public:
  // `section` is `control`, or an empty one if that is a word.
  ControlReader(Settings env, Settings section, const std::vector<Drivable>& models,
                std::vector<std::string>& remarks)
      : env_(std::move(env)), section_(std::move(section)), models_(models), remarks_(remarks) {}

  ControlChoice Read(int usual_frame_skip) {
    ReadMode();
    ReadTiming(usual_frame_skip);
    if (mode_ != ControlMode::kServo) Forbid(section_, "reach", "servo");
    if (mode_ != ControlMode::kDelta) Forbid(section_, "speed", "delta");
    if (mode_ == ControlMode::kRaw) {
      for (const char* key : {"kp", "kv"}) Forbid(section_, key, "servo or delta");
      choice_.controls.assign(models_.size(), {.scale_actions = env_.Flag("scale_actions", true)});
      return choice_;
    }
    Forbid(env_, "scale_actions", "raw");
    for (const Drivable& model : models_) {
      if (model.servos.empty()) {
        env_.Abandon(
            "control",
            "the model has no motor or position servo on a hinge or slide joint, so it needs raw");
      }
      choice_.controls.push_back({.mode = mode_, .scale_actions = true, .servos = model.servos});
    }
    ReadSpans();
    ReadGain("kp", &Servo::kp, Positive(1e9));
    ReadGain("kv", &Servo::kv, Between(0, 1e9));
    return choice_;
  }

 private:
  void Forbid(Settings settings, const char* key, const char* modes) const {
    if (!settings.Has(key)) return;
    settings.Abandon(key, absl::StrCat("only for the control mode ", modes, ", and this is ",
                                       ControlModeNames()[static_cast<size_t>(mode_)]));
  }

  // The mode's name, and why.
  std::pair<const char*, const char*> UsualMode() const {
    const Drivable& first = models_[0];
    const auto has_servo = [&](int joint) {
      return std::ranges::count(first.servos, joint, &Servo::joint) > 0;
    };
    if (env_.Has("scale_actions")) return {"raw", "env.scale_actions is given"};
    if (first.anatomy.kind == RobotKind::kOther)
      return {"raw", "neither a legged robot nor an arm"};
    if (first.servos.empty() || !std::ranges::all_of(first.anatomy.chain, has_servo))
      return {"raw", "its actuators cannot be servos"};
    if (first.anatomy.kind == RobotKind::kArm)
      return {"delta", "an arm: actions move its joints' targets"};
    return {"servo", "a legged robot: actions are targets about the start pose"};
  }

  void ReadMode() {
    const std::vector<std::string>& names = ControlModeNames();
    const auto [usual, why] = UsualMode();
    const bool word = env_.HasWord("control");
    const std::string name =
        word ? env_.Choice("control", usual, names) : section_.Choice("mode", usual, names);
    mode_ = static_cast<ControlMode>(std::ranges::find(names, name) - names.begin());
    if (!word && !section_.Has("mode")) remarks_.push_back(Remark("control.mode", name, why));
  }

  void ReadTiming(int usual_frame_skip) {
    const bool raw = mode_ == ControlMode::kRaw;
    if (env_.Has("frame_skip") && section_.Has("rate"))
      env_.Abandon("frame_skip", "says the same as env.control.rate; give one of them");
    if (env_.Has("frame_skip") || (raw && !section_.Has("rate"))) {
      choice_.frame_skip = env_.Integer("frame_skip", usual_frame_skip, Between(1, kMostFrameSkip));
      if (section_.Has("timestep"))
        choice_.timestep = section_.Number("timestep", kRequired, Positive(1));
      return;
    }
    const double rate =
        section_.Number("rate", mode_ == ControlMode::kServo ? 50 : 20, Between(0.1, 1e5));
    if (!section_.Has("rate")) remarks_.push_back(Remark("control.rate", rate, "actions a second"));
    const double longest = raw ? models_[0].model->opt.timestep : kLongestServoStep;
    const double usual = 1 / (rate * std::max(1.0, std::ceil(1 / (rate * longest) - 1e-6)));
    const double timestep = section_.Number("timestep", usual, Positive(10));
    if (!section_.Has("timestep") && timestep != models_[0].model->opt.timestep)
      remarks_.push_back(
          Remark("control.timestep", timestep, "seconds; it divides the time between actions"));
    const double steps = 1 / (rate * timestep);
    if (std::abs(steps - std::round(steps)) > 1e-4 * steps || steps > kMostFrameSkip) {
      section_.Reject("timestep",
                      absl::StrCat("expected a step that goes into the ", 1 / rate,
                                   " s between actions a whole number of times, at most ",
                                   kMostFrameSkip, ", got ", timestep));
      return;
    }
    choice_.frame_skip = static_cast<int>(std::lround(steps));
    choice_.timestep = timestep;
  }

  // One number stands for all servos. Empty after an error.
  std::vector<double> ForEachServo(const char* key, const std::vector<double>& given,
                                   size_t count) {
    if (given.size() == count) return given;
    if (given.size() == 1) return std::vector(count, given[0]);
    section_.Reject(key, absl::StrCat("expected one number, or one for each of the ", count,
                                      " servos, got ", given.size()));
    return {};
  }

  void ReadSpans() {
    const bool servo = mode_ == ControlMode::kServo;
    const char* key = servo ? "reach" : "speed";
    const std::vector<double> spans =
        section_.Numbers(key, {servo ? kUsualReach : kUsualSpeed}, Between(0, 1000));
    if (!section_.Has(key)) {
      remarks_.push_back(
          Remark(absl::StrCat("control.", key), ShowNumbers(spans),
                 servo ? "radians, at an action of 1" : "radians a second, at an action of 1"));
    }
    for (Control& control : choice_.controls)
      control.spans = ForEachServo(key, spans, control.servos.size());
  }

  void ReadGain(const char* key, double Servo::* gain, Bounds bounds) {
    const auto gains_of = [&](const Drivable& model) {
      std::vector<double> gains(model.servos.size());
      std::ranges::transform(model.servos, gains.begin(), gain);
      if (!gains.empty() && std::ranges::min(gains) == std::ranges::max(gains))
        return std::vector{gains[0]};
      return gains;
    };
    const std::vector<double> usual = gains_of(models_[0]);
    const bool shared = std::ranges::all_of(
        models_, [&](const Drivable& model) { return gains_of(model) == usual; });
    if (!section_.Has(key)) {
      const bool own = std::ranges::all_of(models_[0].servos, &Servo::is_own);
      remarks_.push_back(Remark(absl::StrCat("control.", key), shared ? ShowNumbers(usual) : "auto",
                                own ? "the model's own" : "from the motors' strength"));
    }
    if (section_.HasWord(key) || (!section_.Has(key) && !shared)) {
      section_.Choice(key, "auto", {"auto"});
      return;
    }
    const std::vector<double> given = section_.Numbers(key, usual, bounds);
    for (Control& control : choice_.controls) {
      const std::vector<double> gains = ForEachServo(key, given, control.servos.size());
      for (size_t i = 0; i < gains.size(); ++i) control.servos[i].*gain = gains[i];
    }
  }

  Settings env_;
  Settings section_;
  const std::vector<Drivable>& models_;
  std::vector<std::string>& remarks_;
  ControlMode mode_ = ControlMode::kRaw;
  ControlChoice choice_;
};

}  // namespace

ControlChoice ReadControl(Settings env, const std::vector<Drivable>& models, int usual_frame_skip,
                          std::vector<std::string>& remarks) {
  const Json nothing = Json::object();
  SettingsReader defaults(nothing, "env.control");
  return ControlReader(env, env.HasWord("control") ? defaults.Root() : env.Section("control"),
                       models, remarks)
      .Read(usual_frame_skip);
}

}  // namespace roam
