#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "core/base/config/yaml.h"
#include "core/base/conformance/random_play.h"
#include "tests/support/fixtures.h"
#include "tests/support/matchers.h"

namespace roam {

inline constexpr const char* kFloor = "<worldbody><geom type='plane' size='0 0 1'/></worldbody>";

// Four legs of two motors each, which stand 0.25 high in the keyframe. Its knees cannot be
// straight, as they are in the reference pose. `head` goes at the top level of the model.
inline std::string DogModel(const std::string& head = kFloor,
                            const std::string& base = "0 0 0.27 1 0 0 0") {
  std::string legs;
  std::string motors;
  for (int i = 0; i < 4; ++i) {
    absl::StrAppend(&legs, "<body pos='", i < 2 ? 0.2 : -0.2, " ", i % 2 == 0 ? 0.12 : -0.12,
                    " 0'><joint name='hip", i, "' range='-1 1'/><geom/><body pos='0 0 -0.15'>",
                    "<joint name='knee", i, "' range='-2 -0.5'/><geom/></body></body>");
    absl::StrAppend(&motors, "<motor joint='hip", i, "'/><motor joint='knee", i, "'/>");
  }
  return absl::StrCat("<mujoco><compiler angle='radian'/>", head, R"(
  <default>
    <joint axis="0 1 0" armature="0.02"/>
    <geom type="capsule" size="0.015"/>
    <motor gear="8" ctrlrange="-2 2"/>
    <default class="leg"><geom fromto="0 0 0 0 0 -0.15"/></default>
  </default>
  <worldbody><body name="trunk" pos="0 0 0.4" childclass="leg">
    <freejoint/><geom class="main" type="box" size="0.2 0.1 0.03" mass="4"/>)",
                      legs, "</body></worldbody><actuator>", motors,
                      "</actuator><keyframe><key name='rest'/><key name='home' qpos='", base,
                      " 0.6 -1.2 0.6 -1.2 0.6 -1.2 0.6 -1.2'/></keyframe></mujoco>");
}

inline constexpr const char* kCraneServos =
    "<position joint='turn' kp='200' kv='40'/><position joint='lift' kp='200' kv='40'/>";

// A weightless arm that turns about z and lifts about y. Nothing but `actuators` damps it.
inline std::string CraneModel(const std::string& actuators = kCraneServos,
                              const std::string& head = "",
                              const std::string& tip = "<site name='hook' pos='0.5 0 0'/>") {
  return absl::StrCat("<mujoco><compiler angle='radian'/><option gravity='0 0 0'/>", head, R"(
  <worldbody><body name="mast">
    <joint name="turn" axis="0 0 1" armature="0.1"/>
    <geom type="capsule" fromto="0 0 0 0 0 0.5" size="0.02"/>
    <body name="jib" pos="0 0 0.5">
      <joint name="lift" axis="0 1 0" range="-1 1" armature="0.1"/>
      <geom type="capsule" fromto="0 0 0 0.5 0 0" size="0.02"/>)",
                      tip, "</body></body></worldbody><actuator>", actuators,
                      "</actuator></mujoco>");
}

// One episode, whose actions a test picks.
class RobotEpisode {
 public:
  RobotEpisode(std::unique_ptr<BatchedEnv> env, uint64_t seed) : env_(std::move(env)) {
    Must(env_->Reset({{Player{.seed = seed}.ResetOf(env_->spec(), 0)}}));
  }

  RobotEpisode& Hold(const std::vector<float>& action, int steps) {
    for (int step = 0; step < steps; ++step) Must(env_->Step(action));
    return *this;
  }

  float operator[](const std::string& feature) const {
    return env_->states().features[Must(env_->spec().FindFeatures({feature})).at(0)];
  }
  std::vector<float> observation() const { return env_->states().observations; }

 private:
  std::unique_ptr<BatchedEnv> env_;
};

// Each call takes the text of a model, and the other keys of `env`.
class RobotFixture : public testing::Test {
 protected:
  static constexpr const char* kNoNoise = "reset_noise: {position: 0, velocity: 0}, ";

  absl::StatusOr<EnvSpec> Describe(const std::string& model, const std::string& keys = "") {
    return envs_.Describe(SettingsOf(model, keys));
  }

  Json Resolved(const std::string& model, const std::string& keys = "") {
    return Json::parse(Must(Describe(model, keys)).settings);
  }

  RobotEpisode Begin(const std::string& model, const std::string& keys, uint64_t seed = 0) {
    return {Must(envs_.Open({.settings = SettingsOf(model, keys), .slots = 1})), seed};
  }
  RobotEpisode BeginExactly(const std::string& model, const std::string& keys = "") {
    return Begin(model, kNoNoise + keys);
  }

  // A new file each time, since equal settings would reuse the last model.
  std::string SettingsOf(const std::string& model, const std::string& keys) {
    const std::string file = absl::StrCat("model-", files_++, ".xml");
    WriteFile(temp_ / file, model);
    return Must(ParseYaml(absl::StrCat("{type: mjcf, model: ", file, ", ", keys, "}"), ""))
        .root.dump();
  }

  TempFolder temp_;
  LocalEnvs envs_{BuiltInEnvTypes(ModelFolder{.path = temp_.path()})};
  int files_ = 0;
};

}  // namespace roam
