#include <cmath>

#include "robot_fixture.h"

namespace roam {
namespace {

using RobotControlTest = RobotFixture;

constexpr const char* kCraneMotors =
    "<motor joint='turn' gear='-4' ctrlrange='-1 1'/><motor joint='lift' ctrlrange='-4 4'/>";

TEST_F(RobotControlTest, AServoGoesToTheStartPlusItsReachWithinLimits) {
  const std::string bent = "<keyframe><key qpos='0.3 0.8'/></keyframe>";
  for (const char* actuators : {kCraneMotors, kCraneServos,
                                "<position joint='turn' gear='2' kp='50' kv='10' timeconst='0.05'/>"
                                "<position joint='lift' kp='200' kv='40'/>"}) {
    RobotEpisode crane = BeginExactly(CraneModel(actuators, bent), "control: servo");
    EXPECT_NEAR(crane.Hold({0, 0}, 2)["turn"], 0.3, 1e-6) << actuators;
    crane.Hold({-1, 1}, 150);
    EXPECT_NEAR(crane["turn"], -0.2, 1e-3) << actuators;
    EXPECT_NEAR(crane["lift"], 1, 1e-4) << actuators;
  }
  RobotEpisode crane = BeginExactly(CraneModel(), "control: {mode: servo, reach: [2, 0.1]}");
  EXPECT_NEAR(crane.Hold({0.5, 0.5}, 150)["turn"], 1, 1e-3);
  EXPECT_NEAR(crane["lift"], 0.05, 1e-3);
}

TEST_F(RobotControlTest, AMotorKeepsItsForceLimitAsAServo) {
  const std::string model = CraneModel(kCraneMotors);
  const float flat_out =
      BeginExactly(model, "control: {mode: raw, rate: 50}").Hold({-1, 0}, 3)["turn.velocity"];
  EXPECT_GT(flat_out, 1);
  EXPECT_NEAR(BeginExactly(model, "control: {mode: servo, kp: 1000, kv: 0}")
                  .Hold({1, 0}, 3)["turn.velocity"],
              flat_out, 1e-3);
}

TEST_F(RobotControlTest, DeltaMovesAtItsSpeedAndStopsWhereItIs) {
  for (const char* actuators : {kCraneMotors, kCraneServos}) {
    RobotEpisode crane = BeginExactly(CraneModel(actuators), "control: {speed: 2}");
    EXPECT_NEAR(crane.Hold({0.5, 0}, 40)["turn.velocity"], 1, 0.01);
    const float lead = crane.observation().end()[-2];
    EXPECT_GT(lead, 0.05);
    EXPECT_NEAR(crane["turn"] + lead, 2, 1e-4);
    EXPECT_NEAR(crane.Hold({0, 0}, 40)["turn"], 2, 1e-3);
  }
}

TEST_F(RobotControlTest, ABlockedTargetDoesNotWindUp) {
  RobotEpisode crane = BeginExactly(
      CraneModel(kCraneServos,
                 "<worldbody><geom type='box' pos='0.3 0.3 0.5' size='0.1 0.1 0.3'/></worldbody>"));
  const float blocked = crane.Hold({1, 0}, 100)["turn"];
  EXPECT_LT(blocked, 0.6);
  EXPECT_NEAR(crane.observation().end()[-2], 0.6, 0.01);
  EXPECT_LT(crane.Hold({-1, 0}, 10)["turn"], blocked - 0.2);
}

TEST_F(RobotControlTest, WhatCannotBeAServoStaysRawAndScaled) {
  const std::string model = CraneModel(
      absl::StrCat("<position tendon='grip' kp='50' kv='5' ctrlrange='0 0.2'/>", kCraneServos),
      "<tendon><fixed name='grip'><joint joint='finger' coef='1'/></fixed></tendon>",
      "<body pos='0.5 0 0'><joint name='finger' type='slide' range='0 1'/><geom "
      "size='0.02'/></body>");
  EXPECT_EQ(Must(Describe(model)).action, Space::Cube(3, 1));
  RobotEpisode crane = BeginExactly(model);
  EXPECT_NEAR(crane.Hold({0.5, 0, 0.1F}, 20).Hold({0.5, 0, 0}, 40)["finger"], 0.15, 1e-3);
  EXPECT_NEAR(crane["lift"], 0.3, 1e-3);
}

TEST_F(RobotControlTest, RateAndFrameSkipSayTheSame) {
  const auto after = [&](const std::string& keys) {
    return BeginExactly(CraneModel(), keys).Hold({1, 1}, 3).observation();
  };
  EXPECT_EQ(after("control: {rate: 25}"), after("frame_skip: 8, control: {timestep: 0.005}"));
  EXPECT_EQ(after("control: {mode: raw, rate: 25}"), after("control: raw, frame_skip: 20"));
  EXPECT_NE(after("control: {rate: 25}"), after(""));
  EXPECT_DOUBLE_EQ(Resolved(CraneModel(), "control: {rate: 30}")["control"]["timestep"], 1.0 / 210);
}

TEST_F(RobotControlTest, DampingReachesServosAndActuators) {
  const auto turned = [&](const std::string& actuators, const std::string& control, int damping) {
    return BeginExactly(CraneModel(actuators),
                        absl::StrCat("control: ", control, ", cmps: [damping: ", damping, "]"))
        .Hold({1, 0}, 20)["turn"];
  };
  for (const auto& [actuators, control] : std::vector<std::pair<std::string, std::string>>{
           {kCraneServos, "raw"},
           {kCraneServos, "delta"},
           {kCraneMotors, "servo"},
           {"<motor joint='turn' damping='0.5'/><motor joint='lift'/>", "raw"}}) {
    // The model's own servos are too stiff for Euler's method.
    const std::string stable =
        actuators + "</actuator><option integrator='implicitfast'/><actuator>";
    EXPECT_GT(turned(stable, control, 1), 5 * std::abs(turned(stable, control, 100)))
        << actuators << control;
  }
}

TEST_F(RobotControlTest, GearScalesAServosStrengthAndNotItsTarget) {
  const auto begin = [&](const char* gear) {
    return BeginExactly(CraneModel(kCraneMotors),
                        absl::StrCat("control: servo, cmps: [gear: ", gear, "]"));
  };
  RobotEpisode weak = begin("0.5");
  EXPECT_NEAR(weak.Hold({1, 0}, 1)["turn.velocity"],
              begin("1").Hold({1, 0}, 1)["turn.velocity"] / 2, 1e-4);
  EXPECT_NEAR(weak.Hold({1, 0}, 200)["turn"], 0.5, 1e-3);
}

TEST_F(RobotControlTest, AFactorThatChangesNothingIsAnError) {
  const std::string undamped = CraneModel(kCraneMotors);
  EXPECT_TRUE(IsBadInput(Describe(undamped, "control: raw, cmps: [{}, {damping: [1, 2]}]"),
                         "env.cmps[1].damping: changes nothing"));
  EXPECT_TRUE(
      IsBadInput(Describe(undamped, "cmps: [gravity: 2]"), "env.cmps[0].gravity: changes nothing"));
  EXPECT_TRUE(IsBadInput(Describe(undamped, "cmps: [friction: 2]"),
                         "env.cmps[0].friction: changes nothing"));
  EXPECT_EQ(Describe(undamped, "cmps: [damping: 2]").status(), absl::OkStatus());
  EXPECT_EQ(Describe(DogModel(), "cmps: [{friction: 2, gravity: 2}]").status(), absl::OkStatus());
}

TEST_F(RobotControlTest, AClassLeavesTheSharedModelAlone) {
  const auto env = Must(envs_.Open(
      {.settings = SettingsOf(DogModel(), "cmps: [{}, {mass: 3, damping: 2, gear: 0.5}]"),
       .slots = 1}));
  const auto play = [&](int cmp) {
    return Must(PlayAtRandom(*env, {{.cmp = cmp}}, 10))[0].back().features;
  };
  const std::vector<float> plain = play(0);
  EXPECT_NE(play(1), plain);
  EXPECT_EQ(play(0), plain);
}

TEST_F(RobotControlTest, NamesWhatIsWrong) {
  for (const auto& [keys, message] : std::vector<std::pair<std::string, std::string>>{
           {"control: sevro", "did you mean 'servo'?"},
           {"frame_skip: 2, control: {rate: 10}",
            "env.frame_skip: says the same as env.control.rate"},
           {"control: {timestep: 0.003}", "env.control.timestep: expected a step that goes into"},
           {"control: {reach: 1}", "env.control.reach: only for the control mode servo"},
           {"control: servo, scale_actions: false",
            "env.scale_actions: only for the control mode raw"},
           {"control: {kp: [1, 2, 3]}",
            "env.control.kp: expected one number, or one for each of the 2"},
           {"view: own", "env.view: needs a robot whose base has a free joint"},
           {"reset_noise: {heading: 1}", "env.reset_noise.heading: needs a robot whose base"},
           {"extra_features: [hok]",
            "env.extra_features: the model has no joint, body or site 'hok'"},
           {"format: 1, control: servo", "env.control"}}) {
    EXPECT_TRUE(IsBadInput(Describe(CraneModel(), keys), message)) << keys;
  }
  EXPECT_TRUE(IsBadInput(Describe(CraneModel("<velocity joint='turn'/>"), "control: delta"),
                         "env.control: the model has no motor or position servo"));
}

}  // namespace
}  // namespace roam
