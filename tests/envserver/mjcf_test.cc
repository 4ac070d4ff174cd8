#include <cmath>
#include <filesystem>

#include <nlohmann/json.hpp>

#include "core/base/config/yaml.h"
#include "core/base/conformance/random_play.h"
#include "envserver/mujoco/model_files.h"
#include "tests/support/fixtures.h"
#include "tests/support/matchers.h"
#include "tests/support/models.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTetrahedron =
    "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

class MjcfTest : public testing::Test {
 protected:
  MjcfTest() {
    fs::create_directories(models_ / "parts");
    WriteFile(models_ / "arm.xml", ArmModel());
  }

  static std::string SettingsOf(const std::string& keys) {
    return Must(ParseYaml("{type: mjcf, " + keys + "}", "")).root.dump();
  }

  absl::StatusOr<EnvSpec> Describe(const std::string& keys) {
    return envs_.Describe(SettingsOf(keys));
  }

  History Play(const std::string& keys, int steps) {
    return Must(PlayAtRandom(*Must(envs_.Open({.settings = SettingsOf(keys), .slots = 1})), {{}},
                             steps))[0];
  }

  static std::vector<std::string> EntropyFeatures(const EnvSpec& spec) {
    std::vector<std::string> names;
    names.reserve(spec.evaluation.features.size());
    for (const int feature : spec.evaluation.features) names.push_back(spec.features[feature]);
    return names;
  }

  TempFolder temp_;
  fs::path models_ = temp_ / "models";
  LocalEnvs envs_{BuiltInEnvTypes(ModelFolder{.path = models_})};
};

TEST_F(MjcfTest, NeedsNothingButTheModel) {
  const EnvSpec spec = Must(Describe("model: arm.xml"));
  EXPECT_THAT(spec.features, ElementsAre("shoulder", "joint:elbow", "shoulder.velocity",
                                         "elbow.velocity", "tip.x", "tip.y", "tip.z"));
  EXPECT_THAT(spec.evaluation.features, ElementsAre(4, 5));
  EXPECT_EQ(spec.action, Space::Cube(2, 1));
  EXPECT_EQ(Must(Describe("model: arm.xml, scale_actions: false")).action,
            Space::Box({-1, 2}, {1, 6}));
}

TEST_F(MjcfTest, PicksFeaturesByIndexAndByNameWithTheirScales) {
  const EnvSpec spec =
      Must(Describe("model: arm.xml, features: [3, tip, 'body:elbow.y', shoulder], feature_scales: "
                    "[1, 2, 3, 4]"));
  EXPECT_THAT(EntropyFeatures(spec),
              ElementsAre("elbow.velocity", "tip.x", "tip.y", "tip.z", "elbow.y", "shoulder"));
  EXPECT_THAT(spec.evaluation.feature_scales, ElementsAre(1, 2, 2, 2, 3, 4));
  EXPECT_EQ(spec.observation.width(), 7);
}

TEST_F(MjcfTest, ABodysPlaceIsThatOfTheObservedAngles) {
  const History history = Play("model: arm.xml, features: [tip]", 50);
  for (const auto& [after_reset, angles, features, reward, ending] : history) {
    EXPECT_NEAR(features[4], std::cos(angles[0]) + std::cos(angles[0] + angles[1]), 1e-6);
    EXPECT_NEAR(features[5], std::sin(angles[0]) + std::sin(angles[0] + angles[1]), 1e-6);
  }
  EXPECT_GT(std::abs(history.back().observation[1]), 0.1);
}

TEST_F(MjcfTest, ScaledActionsAndFrameSkipMeanWhatTheySay) {
  const auto after = [&](const std::string& keys, const std::vector<float>& action, int steps) {
    const auto env =
        Must(envs_.Open({.settings = SettingsOf("model: arm.xml, " + keys), .slots = 1}));
    Must(env->Reset({{Player().ResetOf(env->spec(), 0)}}));
    for (int t = 0; t < steps; ++t) Must(env->Step(action));
    return std::vector(env->states().observations.begin(), env->states().observations.begin() + 4);
  };
  EXPECT_EQ(after("frame_skip: 6", {1, 0.5}, 2),
            after("frame_skip: 4, scale_actions: false", {1, 5}, 3));
  EXPECT_THAT(after("reset_noise: {position: 0, velocity: 0}", {}, 0), Each(0));
  EXPECT_THAT(after("reset_noise: {position: 0.5, velocity: 0}", {}, 0),
              ElementsAre(Not(0), Not(0), 0, 0));
}

TEST_F(MjcfTest, NamesWhatIsWrong) {
  WriteFile(models_ / "cut.xml", ArmModel().substr(0, 100));
  WriteFile(models_ / "typo.xml", ArmModel("", R"(<motor joint="knee"/>)"));
  WriteFile(models_ / "short.xml", ArmModel("", ""));
  WriteFile(models_ / "statue.xml",
            "<mujoco><worldbody><body><joint/><geom size='1'/></body></worldbody></mujoco>");
  WriteFile(models_ / "no-mesh.xml", ArmModel("<asset><mesh file='lost.obj'/></asset>"));
  for (const auto& [keys, message] : std::vector<std::pair<std::string, std::string>>{
           {"frame_skip: 2", "env.model: missing"},
           {"model: absent.xml", "absent.xml: No such file"},
           {"model: parts", "parts is not a file"},
           {"model: cut.xml", "env.model: MuJoCo cannot load 'cut.xml': XML parse error"},
           {"model: typo.xml", "'knee'"},
           {"model: no-mesh.xml", "lost.obj"},
           {"model: statue.xml", "has no actuators"},
           {"model: arm.xml, cmps: [{}, {model: short.xml}]",
            "env.cmps[1].model: all CMPs must have the same spaces"},
           {"model: arm.xml, features: [sholder]",
            "env.features: the model has no joint, body or site 'sholder'; did you mean "
            "'shoulder'?"},
           {"model: arm.xml, features: [elbow]", "write 'joint:elbow' or 'body:elbow'"},
           {"model: arm.xml, features: [7]", "env.features: expected an index from 0 to 6, got 7"},
           {"model: arm.xml, features: [tip, tip.x]", "got 'tip.x' again"},
           {"model: arm.xml, features: [tip], feature_scales: [1, 2]",
            "env.feature_scales: expected a scale for each"},
           {"model: arm.xml, heatmap: {vertical: {feature: tip}}",
            "env.heatmap.vertical.feature: expected one number, such as 'tip.x'"},
           {"model: arm.xml, cmps: [mass: [0, 1]]", "env.cmps[0].mass: expected"},
           {"model: arm.xml, evaluation: {horizon: 2}",
            "env.evaluation.k: expected fewer than the 10"}}) {
    EXPECT_TRUE(IsBadInput(Describe(keys), message)) << keys;
  }
  EXPECT_TRUE(
      IsBadInput(LocalEnvs().Describe(SettingsOf("model: arm.xml")), "start it with --models"));
}

TEST_F(MjcfTest, OpensNoFileOutsideItsFolder) {
  const fs::path outside = temp_ / "models-private";
  fs::create_directory(outside);
  WriteFile(outside / "arm.xml", ArmModel());
  WriteFile(outside / "part.xml", "<mujoco><option timestep='0.001'/></mujoco>");
  WriteFile(outside / "shape.obj", kTetrahedron);
  fs::create_symlink(outside / "arm.xml", models_ / "link.xml");
  std::vector<std::string> escapes = {"../models-private/arm.xml", outside / "arm.xml", "link.xml"};
  for (const std::string& folder : {std::string("../models-private"), outside.string(),
                                    "/.." + outside.string(), "/" + outside.string()}) {
    for (const std::string& head :
         {"<include file='" + folder + "/part.xml'/>",
          "<asset><mesh file='" + folder + "/shape.obj'/></asset>",
          "<compiler meshdir='" + folder + "'/><asset><mesh file='shape.obj'/></asset>",
          "<asset><model name='other' file='" + folder + "/arm.xml'/></asset>"}) {
      escapes.push_back(absl::StrCat("escape-", escapes.size(), ".xml"));
      WriteFile(models_ / escapes.back(), ArmModel(head));
    }
  }
  LocalEnvs trusting(BuiltInEnvTypes(ModelFolder{.path = models_, .confined = false}));
  for (const std::string& model : escapes) {
    EXPECT_EQ(trusting.Describe(SettingsOf("model: " + model)).status(), absl::OkStatus());
    EXPECT_TRUE(IsBadInput(Describe("model: " + model), "outside the folder given by --models"))
        << model;
  }
}

TEST_F(MjcfTest, TheHashCoversIncludesAndAssetsButNotTheirPlace) {
  WriteFile(models_ / "whole.xml", ArmModel("<include file='parts/assets.xml'/>"));
  WriteFile(models_ / "parts/assets.xml",
            "<mujoco><asset><mesh file='shape.obj'/></asset></mujoco>");
  WriteFile(models_ / "parts/shape.obj", kTetrahedron);
  const EnvSpec before = Must(envs_.Describe(Must(Describe("model: whole.xml")).settings));
  fs::copy(models_, temp_ / "copy", fs::copy_options::recursive);
  EXPECT_EQ(Must(LocalEnvs(BuiltInEnvTypes(ModelFolder{.path = temp_ / "copy"}))
                     .Describe(before.settings)),
            before);
  WriteFile(models_ / "parts/shape.obj", absl::StrCat(kTetrahedron, "# changed\n"));
  EXPECT_NE(Must(Describe("model: whole.xml")).model_hash, before.model_hash);
}

TEST_F(MjcfTest, LoadsACompiledModelOfItsOwnVersion) {
  const auto model = Must(LoadModel({.path = models_}, "arm.xml")).model;
  std::string bytes(mj_sizeModel(model.get()), 0);
  mj_saveModel(model.get(), nullptr, bytes.data(), static_cast<int>(bytes.size()));
  WriteFile(models_ / "arm.mjb", bytes);
  EXPECT_EQ(FirstDifference(Play("model: arm.mjb", 20), Play("model: arm.xml", 20)), "");

  WriteFile(temp_ / "arm.mjb", bytes);
  EXPECT_TRUE(IsBadInput(Describe("model: ../arm.mjb"), "outside the folder given by --models"));
  WriteFile(models_ / "cut.mjb", bytes.substr(0, bytes.size() / 2));
  EXPECT_TRUE(IsBadInput(Describe("model: cut.mjb"), "is damaged, or not a compiled model (MJB)"));
  ++bytes[14];  // Within the header's version.
  WriteFile(models_ / "other.mjb", bytes);
  EXPECT_TRUE(IsBadInput(Describe("model: other.mjb"), "(MJB) from another version of MuJoCo"));
}

TEST_F(MjcfTest, DrawsAMeshAndItsShadowAsItDrawsABox) {
  const auto draw = [&](const std::string& name, const std::string& geom) {
    WriteFile(
        models_ / name,
        ArmModel(
            "<statistic extent='4' center='0 0 0'/><asset><mesh name='cube' vertex='-1 -1 -1  -1 "
            "-1 1  -1 1 -1  -1 1 1  1 -1 -1  "
            "1 -1 1  1 1 -1  1 1 1' scale='.3 .4 .5'/></asset><worldbody><geom type='plane' pos='0 "
            "0 -1' size='0 0 1'/>"
            "<body pos='1 0 0' euler='20 0 10'><joint/><geom size='0.01'/><geom rgba='1 0 0 1' " +
            geom + "/></body></worldbody>"));
    const auto env =
        Must(envs_.Open({.settings = SettingsOf("model: " + name), .slots = 1, .render = true}));
    Must(env->Reset({{Player().ResetOf(env->spec(), 0)}}));
    return Must(env->Render(0, 128)).pixels;
  };
  const auto box = draw("box.xml", "type='box' size='.3 .4 .5'");
  const auto differing = [&](const auto& other) {
    int count = 0;
    for (size_t i = 0; i < box.size(); ++i)
      count += static_cast<int>(std::abs(box[i] - other[i]) > 8);
    return count;
  };
  const int all = differing(draw("hidden.xml", "type='mesh' mesh='cube' group='3'"));
  EXPECT_GT(all, 2000);
  EXPECT_LT(differing(draw("mesh.xml", "type='mesh' mesh='cube'")), all / 10);
}

TEST_F(MjcfTest, TakesMuJoCosOwnPlugins) {
  WriteFile(models_ / "pid.xml", ArmModel("<extension><plugin plugin='mujoco.pid'/></extension>",
                                          "<plugin joint='elbow' plugin='mujoco.pid' ctrlrange='1 "
                                          "1.1'><config key='kp' value='20'/></plugin>"));
  EXPECT_GT(Play("model: pid.xml", 100).back().observation[1], 0.3);
}

TEST_F(MjcfTest, ADivergedStateIsCountedAndNeverAParticle) {
  WriteFile(models_ / "unstable.xml", kUnstableModel);
  const auto collect = [&](const std::string& keys) {
    ThreadPool pool(1);
    EmbeddedSource source(envs_, SettingsOf("model: unstable.xml, frame_skip: 1, " + keys), pool);
    const EnvSpec spec = Must(source.Describe({}));
    return Must(source.Collect(
        {.trajectories = 4, .horizon = 200, .group_size = 2, .shard_size = 4},
        InitialWeights(
            PolicyArchitecture::For(spec.observation, spec.action, {}, Activation::kRelu), 0, 0),
        {}));
  };
  const Trajectories guarded = collect("max_speed: 50");
  EXPECT_GT(std::ranges::count(guarded.endings, Ending::kDiverged), 20);
  EXPECT_THAT(guarded.features, Each(FloatNear(0, 50)));

  // Here MuJoCo resets the simulation by itself, to exactly 0.
  const Trajectories unguarded = collect("max_speed: 1e10");
  EXPECT_GT(std::ranges::count(unguarded.endings, Ending::kDiverged), 4);
  EXPECT_THAT(unguarded.features, Each(Not(0)));
}

TEST_F(MjcfTest, ABlowUpNeverSpreadsTheParticles) {
  WriteFile(models_ / "unstable.xml", kUnstableModel);
  ThreadPool pool(1);
  EmbeddedSource source(envs_, SettingsOf("model: unstable.xml, frame_skip: 1"), pool);
  const EnvSpec spec = Must(source.Describe({}));
  const Trajectories batch = Must(source.Collect(
      {.trajectories = 1, .horizon = 500, .group_size = 1, .shard_size = 1},
      InitialWeights(PolicyArchitecture::For(spec.observation, spec.action, {}, Activation::kRelu),
                     0, 0),
      {}));
  const int64_t ended = batch.endings.rend() -
                        std::find(batch.endings.rbegin(), batch.endings.rend(), Ending::kDiverged);
  ASSERT_GT(ended, 450);
  EXPECT_GT(std::ranges::max(batch.observations), 100);
  // Within the reset noise.
  EXPECT_THAT(std::vector(batch.features.begin(), batch.features.begin() + 2 * ended),
              Each(FloatNear(0, 0.01F)));
}

TEST_F(MjcfTest, AnErrorInsideMuJoCoEndsOnlyTheEpisode) {
  std::string pile;
  for (int i = 0; i < 30; ++i) {
    absl::StrAppend(&pile, "<body pos='", 3 + i,
                    " 0 0.3'><freejoint/><geom type='box' size='.1 .1 .1'/></body>");
  }
  // Enough memory until the boxes land.
  WriteFile(
      models_ / "cramped.xml",
      ArmModel("<size memory='150K'/><worldbody><geom type='plane' pos='0 0 -0.1' size='0 0 1'/>" +
               pile + "</worldbody>"));
  testing::internal::CaptureStderr();
  const History history = Play("model: cramped.xml", 100);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("MuJoCo failed within a step"));
  EXPECT_EQ(history[1].ending, Ending::kNone);
  EXPECT_GE(std::ranges::count(history, Ending::kDiverged, &Moment::ending), 2);
  EXPECT_FALSE(fs::exists("MUJOCO_LOG.TXT"));
}

}  // namespace
}  // namespace roam
