// Presets, users' models, `roam render` and `roam check-env`, through the real command.

#include <filesystem>

#include <gd.h>
#include <nlohmann/json.hpp>

#include "core/base/config/presets.h"
#include "core/base/json.h"
#include "tests/support/models.h"
#include "tests/support/small_run.h"

namespace roam {
namespace {

namespace fs = std::filesystem;

Words Tiny(const std::string& config, const fs::path& run, const Words& flags = {}) {
  Words words = Roam({"train", config, "--out", run, "--epochs", "2"});
  for (const char* setting :
       {"rollout={trajectories: 6, group_size: 3, horizon: 12, shard_size: 4}", "algorithm.k=3",
        "policy.prefit.steps=1", "policy.prefit.states=10",
        "logging={heatmap_episodes: 1, heatmap_every: 0}"}) {
    words.insert(words.end(), {"--set", setting});
  }
  const std::string agent = FindPreset(config) == nullptr
                                ? "alpha-mepol"
                                : Must(ParseConfig("extends: " + config)).algorithm.name;
  if (agent.ends_with("mepol")) words.insert(words.end(), {"--set", "algorithm.max_steps=2"});
  if (agent == "maxent") words.insert(words.end(), {"--set", "algorithm.member_epochs=1"});
  words.insert(words.end(), flags.begin(), flags.end());
  return words;
}

class EnvironmentsTest : public SmallRunTest {
 protected:
  std::string TrainTiny(const std::string& config, const std::string& run,
                        const Words& flags = {}) const {
    Succeed(Tiny(config, temp_ / run, flags));
    return Policy(run);
  }

  fs::path WriteOwnRobot(const std::string& model, const std::string& keys = "") const {
    fs::create_directories(temp_ / "my robot");
    WriteFile(temp_ / "my robot/model.xml", model);
    WriteFile(temp_ / "my robot/robot.yaml",
              "env: {type: mjcf, model: model.xml, evaluation: {horizon: 20}, " + keys + "}\n");
    return temp_ / "my robot/robot.yaml";
  }
};

class EveryPreset : public EnvironmentsTest, public testing::WithParamInterface<std::string> {};

TEST_P(EveryPreset, TrainsToTheSameBytesEmbeddedAndResumedOnActors) {
  const std::string embedded = TrainTiny(GetParam(), "embedded");
  const std::string halfway =
      TrainTiny(GetParam(), "remote", {"--actors", "1", "--set", "epochs=1"});
  EXPECT_TRUE(halfway != embedded);
  EXPECT_TRUE(TrainTiny(GetParam(), "remote", {"--actors", "2"}) == embedded);
}

INSTANTIATE_TEST_SUITE_P(Slow, EveryPreset, testing::ValuesIn(PresetNames()), [](const auto& info) {
  std::string name = info.param;
  std::erase(name, '-');
  return name;
});

TEST_F(EnvironmentsTest, TheExampleModelTrainsAlikeOnEveryKindOfServer) {
  const std::string config = SourcePath("examples/mjcf/crawler.yaml");
  const std::string embedded = TrainTiny(config, "embedded");
  EXPECT_TRUE(TrainTiny(config, "actors", {"--actors", "2"}) == embedded);
  EXPECT_TRUE(TrainTiny(temp_ / "embedded/config.yaml", "repeated") == embedded);

  Process server(Roam({"envserver", "--listen", ":0", "--models", SourcePath("examples/mjcf")}));
  const std::string address = server.AwaitLog("listening on ");
  EXPECT_TRUE(TrainTiny(config, "served", {"--envserver", address, "--envserver", address}) ==
              embedded);
  EXPECT_TRUE(TrainTiny(config, "both", {"--envserver", address, "--actors", "2"}) == embedded);
  const Words eval = Roam({"eval", temp_ / "embedded", "--episodes", "5", "--json"});
  Words remote_eval = eval;
  remote_eval.insert(remote_eval.end(), {"--envserver", address});
  EXPECT_EQ(Succeed(eval, temp_.path()), Succeed(remote_eval));

  const std::string metrics = Contents(temp_ / "embedded/metrics.jsonl");
  const Json group = Json::parse(metrics.substr(0, metrics.find('\n')))["groups"][0];
  EXPECT_THAT(group["parameters"].value("mass", 0.0), DoubleNear(1, 0.5));
  EXPECT_THAT(Succeed(Roam({"check-env", address, config})),
              AllOf(HasSubstr("ok    seeding"), Not(HasSubstr("FAIL"))));
}

TEST_F(EnvironmentsTest, ABadModelIsNamedAndLeavesTheRunWhole) {
  const fs::path config = WriteOwnRobot(ArmModel());
  ExpectError(Tiny(config, temp_ / "run", {"--set", "env.features=[knee]", "--actors", "1"}), 2,
              "no joint, body or site 'knee'");
  EXPECT_FALSE(exists(temp_ / "run"));

  const std::string policy = TrainTiny(config, "run");
  const Words extend = Tiny(config, temp_ / "run", {"--set", "epochs=3"});
  WriteOwnRobot("<mujoco");
  ExpectError(extend, 2, "robot.yaml:1: env.model: MuJoCo cannot load 'model.xml'");
  WriteOwnRobot(ArmModel("<option timestep='0.001'/>"));
  ExpectError(extend, 2, "holds a different run: the model's files differ");
  ExpectError(Roam({"eval", temp_ / "run", "--episodes", "5"}), 0,
              "the environment has changed since training");
  EXPECT_TRUE(Policy("run") == policy);

  WriteOwnRobot(ArmModel());
  fs::rename(temp_ / "my robot", temp_ / "moved");
  ExpectError(Roam({"eval", temp_ / "run"}), 2, "cannot open the folder of models");
  Succeed(Roam({"eval", temp_ / "run", "--episodes", "5", "--models", temp_ / "moved"}));
  TrainTiny(temp_ / "moved/robot.yaml", "run", {"--set", "epochs=3"});
  EXPECT_EQ(EpochsLogged("run"), 3);
}

TEST_F(EnvironmentsTest, AnEnvServerOpensModelsOnlyWhereItIsTold) {
  const fs::path config = WriteOwnRobot(ArmModel());
  const Words absolute = {"--set", "env.model=" + (temp_ / "my robot/model.xml").string()};
  TrainTiny(config, "own", {absolute[0], absolute[1], "--set", "env_folder=..", "--actors", "1"});

  Process plain(Roam({"envserver", "--listen", ":0"}));
  ExpectError(Tiny(config, temp_ / "run", {"--envserver", plain.AwaitLog("listening on ")}), 2,
              "start it with --models");
  Process elsewhere(Roam({"envserver", "--listen", ":0", "--models", SourcePath("examples")}));
  ExpectError(Tiny(config, temp_ / "run",
                   {absolute[0], absolute[1], "--envserver", elsewhere.AwaitLog("listening on ")}),
              2, "outside the folder given by --models");
  ExpectError(
      Tiny(config, temp_ / "run", {absolute[0], absolute[1], "--models", SourcePath("examples")}),
      2, "outside the folder given by --models");
}

TEST_F(EnvironmentsTest, DivergenceIsReported) {
  const fs::path config = WriteOwnRobot(kUnstableModel);
  ExpectError(Tiny(config, temp_ / "run"), 0, "a simulation diverged");
  EXPECT_THAT(Contents(temp_ / "run/metrics.jsonl"),
              AllOf(HasSubstr("\"diverged_steps\":"), Not(HasSubstr("\"diverged_steps\":0,"))));
  EXPECT_GT(Json::parse(Succeed(Roam({"eval", temp_ / "run", "--episodes", "5",
                                      "--json"})))["envs"]["default"]["diverged_steps"],
            0);
}

TEST_F(EnvironmentsTest, CheckEnvNeedsNoConfigForRoamsOwnServer) {
  Process server(Roam({"envserver", "--listen", ":0"}));
  const std::string address = server.AwaitLog("listening on ");
  const Json report = Json::parse(Succeed(Roam({"check-env", address, "--json"})));
  EXPECT_EQ(report["passed"], true);
  EXPECT_EQ(report["checks"].size(), 9);
  EXPECT_THAT(Succeed(Roam({"check-env", address, "minigrid"})),
              HasSubstr("all seeds give one episode"));
  ExpectError(Roam({"check-env", address, "--set", "env.type=ants"}), 2, "did you mean 'ant'?");
}

int Frames(const std::string& gif) {
  int frames = 0;
  // Each starts with a graphic control extension, and libgd follows that with the image.
  for (size_t at = 0; (at = gif.find("\x21\xF9\x04", at)) != std::string::npos; ++at) {
    frames += gif.substr(at + 8, 1) == "," ? 1 : 0;
  }
  return frames;
}

TEST_F(EnvironmentsTest, RenderWritesARepeatableAnimationOfEveryKindOfDomain) {
  for (const auto& [preset, panels] : {std::pair("slope", 2), {"minigrid", 2}, {"ant", 1}}) {
    TrainTiny(preset, preset);
    const Words render = Roam({"render", temp_ / preset, "--episodes", "2", "--steps", "9",
                               "--every", "3", "--size", "72"});
    EXPECT_EQ(Succeed(render), (temp_ / preset / "episodes.gif").string() + "\n");
    std::string gif = Contents(temp_ / preset / "episodes.gif");
    EXPECT_EQ(Frames(gif), 6) << preset;
    const std::unique_ptr<gdImage, void (*)(gdImagePtr)> first(
        gdImageCreateFromGifPtr(static_cast<int>(gif.size()), gif.data()), gdImageDestroy);
    ASSERT_NE(first, nullptr);
    EXPECT_EQ(gdImageSX(first), 8 + 80 * panels);
    Succeed(render);
    EXPECT_TRUE(Contents(temp_ / preset / "episodes.gif") == gif);
  }
  Succeed(
      Roam({"render", temp_ / "ant", "--top-down", "--steps", "5", "--out", temp_ / "path.gif"}));
  EXPECT_EQ(Frames(Contents(temp_ / "path.gif")), 5);
  ExpectError(Roam({"render", temp_ / "slope", "--cmp", "north"}), 2, "unknown CMP 'north'");
  ExpectError(Roam({"render", temp_ / "slope", "--out", temp_ / "slope/policy.safetensors"}), 2,
              "ends in .gif");
}

TEST_F(EnvironmentsTest, AnEpochsLineStaysShortWhateverTheNames) {
  for (const std::string& name : {std::string("hill"), std::string(150, 'h')}) {
    const Outcome outcome =
        RunToEnd(Tiny("slope", temp_ / name,
                      {"--set", "rollout.trajectories=60", "--set",
                       "env.cmps=[{name: " + name +
                           ", bins: 7, slope: {strength: [0, 0.1], direction: [0, 360]}}]"}));
    ASSERT_EQ(outcome.code, 0) << outcome.errors;
    const size_t start = outcome.errors.find("epoch 1/2");
    const std::string line = outcome.errors.substr(start, outcome.errors.find('\n', start) - start);
    EXPECT_THAT(line, HasSubstr(" direction="));
    EXPECT_LT(line.size(), 220) << line;
  }
}

TEST_F(EnvironmentsTest, RenderReplacesOnlyItsOwnFilms) {
  TrainTiny("slope", "run");
  const fs::path film = temp_ / "film.gif";
  const auto render = [&](const char* steps) {
    return Roam({"render", temp_ / "run", "--steps", steps, "--out", film});
  };
  Succeed(render("2"));
  Succeed(render("3"));
  EXPECT_EQ(Frames(Contents(film)), 3);

  const std::string mine = Contents(SourcePath("docs/images/ant.gif"));
  WriteFile(film, mine);
  ExpectError(render("2"), 2, "film.gif was not written by roam render");
  fs::create_symlink(film, temp_ / "run/episodes.gif.partial");
  Succeed(Roam({"render", temp_ / "run", "--steps", "2"}));
  EXPECT_TRUE(Contents(film) == mine);
}

}  // namespace
}  // namespace roam
