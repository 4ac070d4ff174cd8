#include <cmath>

#include "absl/strings/str_replace.h"
#include "robot_fixture.h"

namespace roam {
namespace {

using testing::Contains;
using testing::IsEmpty;

using RobotDefaultsTest = RobotFixture;

// `parts` go in a body on the floor, whose joints they include.
std::string VehicleModel(const std::string& parts, const std::string& actuators) {
  return absl::StrCat("<mujoco>", kFloor,
                      "<worldbody><body name='hull' pos='0 0 0.1'><geom size='0.1'/>", parts,
                      "</body></worldbody><actuator>", actuators, "</actuator></mujoco>");
}

TEST_F(RobotDefaultsTest, FollowFromTheStructure) {
  const auto pair = [](const std::string& inside) {
    return absl::StrCat("<body><joint name='a' range='-30 30'/><geom size='0.01'/>", inside,
                        "</body><body><joint name='b' range='-30 30'/><geom size='0.01'/>", inside,
                        "</body>");
  };
  const std::string motors = "<motor joint='a'/><motor joint='b'/>";
  struct Case {
    std::string model, mode, view;
    std::vector<std::string> features;
  };
  for (const auto& [model, mode, view, features] : std::vector<Case>{
           {DogModel(), "servo", "own", {"trunk.x", "trunk.y"}},
           {DogModel("<option gravity='0 0 0'/>"), "raw", "world", {"trunk.x", "trunk.y"}},
           {CraneModel(), "delta", "world", {"hook.x", "hook.y", "hook.z"}},
           {CraneModel(
                kCraneServos,
                "<worldbody><body pos='2 0 0'><freejoint/><geom size='0.1'/></body></worldbody>",
                ""),
            "delta",
            "world",
            {"jib.centre.x", "jib.centre.y", "jib.centre.z"}},
           {absl::StrReplaceAll(CraneModel(), {{"0 1 0", "0 0 1"}}),
            "delta",
            "world",
            {"hook.x", "hook.y"}},
           {CraneModel("<motor joint='lift'/>"), "raw", "world", {}},
           {VehicleModel("<freejoint/><site name='rotor'/>", "<motor site='rotor' gear='0 0 1'/>"),
            "raw",
            "world",
            {"hull.x", "hull.y"}},
           {VehicleModel("<freejoint/>" + pair(""), motors), "servo", "own", {"hull.x", "hull.y"}},
           {VehicleModel(
                "<freejoint/>" + pair("<body><joint axis='0 1 0'/><geom size='0.01'/></body>"),
                motors),
            "raw",
            "world",
            {"hull.x", "hull.y"}},
           {VehicleModel(
                "<joint name='up' type='slide'/><joint name='on' type='slide' axis='1 0 0'/>" +
                    pair(""),
                motors),
            "raw",
            "world",
            {"on"}}}) {
    const Json settings = Resolved(model);
    EXPECT_EQ(settings["control"]["mode"], mode) << model;
    EXPECT_EQ(settings["view"], view) << model;
    EXPECT_EQ(settings["features"], Json(features)) << model;
  }
  EXPECT_EQ(Resolved(DogModel())["control"]["rate"], 50);
  EXPECT_EQ(Resolved(CraneModel())["control"]["kp"], Json::array({200}));
  EXPECT_EQ(Resolved(DogModel(), "scale_actions: true")["control"]["mode"], "raw");
}

TEST_F(RobotDefaultsTest, AreRemarkedOnOnceAndStored) {
  EXPECT_THAT(Must(Describe(DogModel())).remarks, Contains(HasSubstr("env.keyframe: home (")));
  for (const std::string& model : {DogModel(), CraneModel()}) {
    for (const char* keys :
         {"", "control: {rate: 30}", "frame_skip: 3", "control: raw", "extra_features: [0]"}) {
      EnvSpec spec = Must(Describe(model, keys));
      EXPECT_THAT(spec.remarks, Not(IsEmpty()));
      spec.remarks.clear();
      EXPECT_EQ(Must(envs_.Describe(spec.settings)), spec) << keys;
    }
  }
}

TEST_F(RobotDefaultsTest, StartsInTheKeyframeThatIsMeant) {
  const auto start = [&](const std::string& keyframes, const std::string& keys = "") {
    return BeginExactly(CraneModel(kCraneServos, "<keyframe>" + keyframes + "</keyframe>"),
                        keys)["turn"];
  };
  const std::string two = "<key name='park' qpos='1 0'/><key name='home' qpos='2 0'/>";
  EXPECT_EQ(start("<key qpos='1 0'/>"), 1);
  EXPECT_EQ(start("<key qpos='1 0'/><key qpos='2 0'/>"), 0);
  EXPECT_EQ(start(two), 2);
  EXPECT_EQ(start(two + "<key name='start' qpos='3 0'/>"), 3);
  EXPECT_EQ(start(two, "keyframe: park"), 1);
  EXPECT_EQ(start(two, "keyframe: none"), 0);
  EXPECT_TRUE(IsBadInput(Describe(DogModel(), "keyframe: hom"),
                         "env.keyframe: the model has no keyframe 'hom'; did you mean 'home'?"));
}

TEST_F(RobotDefaultsTest, NeverStartsOutsideJointLimits) {
  EXPECT_EQ(BeginExactly(DogModel(), "keyframe: none")["knee0"], -0.5);
  const RobotEpisode shaken = Begin(DogModel(), "reset_noise: {position: 5}");
  for (const char* knee : {"knee0", "knee1", "knee2", "knee3"})
    EXPECT_THAT(shaken[knee], FloatNear(-1.25, 0.75));
  const std::string ball =
      CraneModel(kCraneServos, "<keyframe><key qpos='0 0 0 1 0 0'/></keyframe>",
                 "<body name='lamp'><joint type='ball' range='0 0.4'/><geom size='0.01'/></body>");
  EXPECT_NEAR(BeginExactly(ball, "extra_features: [lamp.tilt]")["lamp.tilt"], 0.4, 1e-6);
}

TEST_F(RobotDefaultsTest, TheOwnViewIsTheSameInEveryHeading) {
  const std::string keys = "reset_noise: {position: 0, velocity: 0, heading: 3}, cone: elliptic";
  const std::string model = DogModel(kFloor, "5 7 0.27 1 0 0 0");
  std::vector<std::vector<float>> views;
  for (const int seed : {1, 2}) {
    RobotEpisode dog = Begin(model, keys, seed);
    const double heading = 2 * std::atan2(dog["trunk.qz"], dog["trunk.qw"]);
    const std::vector<float> start = dog.observation();
    EXPECT_THAT(
        std::vector(start.begin(), start.begin() + 16),
        testing::Pointwise(FloatNear(1e-6),
                           std::vector<double>{0.27, 0, 0, -1, 0, 0, 0, 0, 0, 0, 0, 0,
                                               std::cos(heading), std::sin(heading), 0.6, -1.2}));
    const std::vector<float>& view =
        views.emplace_back(dog.Hold({1, 1, 1, 0, 1, 1, 1, -1}, 8).observation());
    EXPECT_GT(std::hypot(view[10], view[11]), 0.01);
    EXPECT_NEAR(std::hypot(view[10], view[11]), std::hypot(dog["0"] - 5, dog["1"] - 7), 1e-5);
    EXPECT_NEAR(-view[3], std::cos(dog["trunk.tilt"]), 1e-5);
  }
  ASSERT_EQ(views[0].size(), 14 + 16);
  EXPECT_GT(std::hypot(views[0][12] - views[1][12], views[0][13] - views[1][13]), 0.3);
  for (std::vector<float>& view : views) view[12] = view[13] = 0;
  EXPECT_THAT(views[0], testing::Pointwise(FloatNear(1e-3), views[1]));
  EXPECT_EQ(Must(Describe(model)).features, Must(Describe(model, "view: world")).features);
}

TEST_F(RobotDefaultsTest, AnArmSeesItsEnd) {
  RobotEpisode crane = BeginExactly(CraneModel(), "features: [turn]");
  const std::vector<float> seen = crane.Hold({1, 0}, 10).observation();
  EXPECT_GT(seen[0], 0.5);
  EXPECT_NEAR(seen[5], 0.5 * std::sin(seen[0]), 1e-5);
}

TEST_F(RobotDefaultsTest, ALeggedRobotIsToStayUpright) {
  const auto limits = [&](const std::string& model) {
    const EnvSpec spec = Must(Describe(model));
    std::vector<std::string> lines;
    lines.reserve(spec.limits.size());
    for (const auto& [feature, allowed] : spec.limits)
      lines.push_back(absl::StrCat(allowed.low, " ", spec.features[feature], " ", allowed.high));
    return lines;
  };
  EXPECT_NEAR(BeginExactly(DogModel()).Hold(std::vector<float>(8), 100)["trunk.z"], 0.25, 0.01);
  EXPECT_THAT(limits(DogModel()), ElementsAre("-inf trunk.tilt 1", "0.13 trunk.z inf"));
  EXPECT_THAT(
      limits(DogModel("<worldbody><geom type='plane' size='0 0 1' pos='0 0 -3'/></worldbody>",
                      "0 0 -2.7 1 0 0 0")),
      Contains("-2.87 trunk.z inf"));
  EXPECT_THAT(limits(DogModel(kFloor, "0 0 0.27 0 1 0 0")), ElementsAre(HasSubstr("trunk.z")));
  EXPECT_THAT(limits(DogModel("")), ElementsAre("-inf trunk.tilt 1"));
  EXPECT_THAT(limits(CraneModel()), IsEmpty());
  EXPECT_THAT(Must(Describe(DogModel(""))).remarks,
              Contains(HasSubstr("nothing holds 'trunk' up")));
  EXPECT_THAT(Must(Describe(DogModel())).remarks, Each(Not(HasSubstr("nothing holds"))));
}

TEST_F(RobotDefaultsTest, TheHeatmapIsFittedWhereNoJointLimitGivesARange) {
  const HeatmapSpec heatmap =
      Must(Describe(CraneModel(), "features: [turn, lift]")).heatmap.value_or(HeatmapSpec());
  EXPECT_EQ(heatmap.horizontal.range.length(), 0);
  EXPECT_EQ(heatmap.vertical.range, (Interval{.low = -1, .high = 1}));
}

TEST_F(RobotDefaultsTest, ExtraFeaturesAreOfferedButNotMeasured) {
  for (const std::string& settings :
       {SettingsOf(DogModel(), "format: 1"), SettingsOf(DogModel(), ""),
        std::string(R"({"type": "ant"})")}) {
    const EnvSpec plain = Must(envs_.Describe(settings));
    EXPECT_THAT(plain.settings, Not(HasSubstr("extra_features")));
    Json more = Json::parse(settings);
    const std::string name = more["type"] == "ant" ? "torso.tilt" : "trunk.centre.z";
    more["extra_features"] = Json::array({name, "0"});
    EnvSpec spec = Must(envs_.Describe(more.dump()));
    EXPECT_EQ(spec.features.back(), name);
    spec.features.pop_back();
    spec.settings = plain.settings;
    EXPECT_EQ(spec, plain);
  }
}

TEST_F(RobotDefaultsTest, FormatOneAdaptsNothing) {
  const EnvSpec spec = Must(Describe(DogModel(), "format: 1, cmps: [damping: 2]"));
  EXPECT_THAT(spec.limits, IsEmpty());
  EXPECT_THAT(spec.remarks, IsEmpty());
  EXPECT_EQ(spec.evaluation.features.size(), 15);
  EXPECT_EQ(spec.observation.width(), 15 + 14);
  std::vector<std::string> keys;
  const Json settings = Json::parse(spec.settings);
  for (const auto& [key, value] : settings.items()) keys.push_back(key);
  EXPECT_THAT(keys,
              testing::UnorderedElementsAre("type", "model", "format", "frame_skip", "reset_noise",
                                            "scale_actions", "max_speed", "cmps", "features",
                                            "feature_scales", "evaluation", "heatmap"));
  EXPECT_EQ(settings["reset_noise"].size(), 3);
  EXPECT_EQ(settings["heatmap"]["horizontal"]["range"], Json::array({-12, 12}));
  EXPECT_EQ(BeginExactly(DogModel(), "format: 1")["knee0"], 0);
  const auto damped = [&](const std::string& factor) {
    return BeginExactly(CraneModel(), "format: 1, cmps: [damping: " + factor + "]")
        .Hold({1, 1}, 3)
        .observation();
  };
  EXPECT_EQ(damped("1"), damped("100"));
}

}  // namespace
}  // namespace roam
