// The conformance suite of the environment seam, on every domain, in this process and over gRPC.

#include "core/base/conformance/conformance.h"

#include <cmath>
#include <thread>

#include "core/base/conformance/random_play.h"
#include "core/base/system/wait.h"
#include "tests/support/corridor.h"
#include "tests/support/fixtures.h"
#include "tests/support/matchers.h"

namespace roam {
namespace {

struct EnvCase {
  std::string name;
  std::string yaml;
  bool remote;
  bool shortcut = false;
};

class EnvConformance : public testing::TestWithParam<EnvCase> {
 protected:
  std::unique_ptr<BatchedEnv> Open(int slots) {
    return Must(envs_.Open({.settings = settings_, .slots = slots}));
  }

  std::unique_ptr<BatchedEnv> OpenRunning() {
    std::unique_ptr<BatchedEnv> env = Open(1);
    Must(env->Reset({{Player().ResetOf(spec_, 0)}}));
    return env;
  }

  World world_{GetParam().yaml, {}, /*threads=*/1};
  const std::string& settings_ = world_.config.env_settings;
  const EnvSpec& spec_ = world_.spec;
  TestEnvServer server_;
  std::unique_ptr<EnvProvider> remote_ = server_.Connect(60, GetParam().shortcut);
  EnvProvider& envs_ = GetParam().remote ? *remote_ : world_.envs;
};

TEST_P(EnvConformance, PassesEveryCheck) {
  for (const CheckResult& result : Must(CheckConformance(envs_, settings_))) {
    EXPECT_TRUE(result.passed) << result.name << ": " << result.detail;
  }
}

// The server steps its slots on three threads, and the reference on one.
TEST_P(EnvConformance, MatchesASlotThatStepsAloneInThisProcess) {
  EnvSpec again = Must(envs_.Describe(spec_.settings));
  again.remarks = spec_.remarks;  // Settings in full leave nothing to choose.
  EXPECT_EQ(again, spec_);
  EXPECT_EQ(Open(1)->spec(), spec_);
  const std::vector<Player> players = {{.seed = 1, .actions_seed = 1},
                                       {.seed = 2, .actions_seed = 2},
                                       {.seed = 3, .actions_seed = 3}};
  const std::vector<History> together = Must(PlayAtRandom(*Open(3), players, 40));
  const auto alone = Must(world_.envs.Open({.settings = settings_, .slots = 1}));
  EXPECT_EQ(FirstDifference(together[1], Must(PlayAtRandom(*alone, {players[1]}, 40))[0]), "");
  EXPECT_NE(FirstDifference(together[0], together[1]), "");
}

TEST_P(EnvConformance, SaysWhatIsWrongWithARequest) {
  const int width = spec_.action.width();
  EXPECT_TRUE(IsBadInput(envs_.Describe(R"({"colour":1,)" + settings_.substr(1)),
                         "env.colour: unknown key"));
  EXPECT_TRUE(IsBadInput(envs_.Open({.settings = settings_, .slots = 0}), "slots"));
  EXPECT_TRUE(IsBadInput(envs_.Open({.settings = settings_, .slots = 1, .task = "fly"}),
                         "unknown task 'fly'"));
  EXPECT_TRUE(Fails(Open(1)->Step(std::vector<float>(width)), absl::StatusCode::kFailedPrecondition,
                    "must be reset"));
  EXPECT_TRUE(IsBadInput(OpenRunning()->Step(std::vector<float>(width + 1)), "expected 1 actions"));
  EXPECT_TRUE(IsBadInput(OpenRunning()->Step(std::vector(width, NAN)), "expected a finite"));
  EXPECT_TRUE(
      IsBadInput(Open(1)->Reset({{Player().ResetOf(spec_, 1)}}), "expected a slot from 0 to 0"));
  SlotReset reset = Player().ResetOf(spec_, 0);
  reset.draw.parameters.push_back(0);
  EXPECT_TRUE(IsBadInput(Open(1)->Reset({{reset}}), "parameter"));
  reset.draw.cmp = -1;
  EXPECT_TRUE(IsBadInput(Open(1)->Reset({{reset}}), "expected a CMP"));
}

TEST_P(EnvConformance, RendersOnlyIfItSaysSoAndWithoutChangingAnything) {
  const auto opened = envs_.Open({.settings = settings_, .slots = 1, .render = true});
  EXPECT_TRUE(
      Fails(OpenRunning()->Render(0, 64), absl::StatusCode::kFailedPrecondition, "asks for it"));
  if (!spec_.can_render) {
    EXPECT_TRUE(IsBadInput(opened, "draws no pictures"));
    return;
  }
  Must(opened.status());
  BatchedEnv& watched = **opened;
  const std::unique_ptr<BatchedEnv> unwatched = OpenRunning();
  Must(watched.Reset({{Player().ResetOf(spec_, 0)}}));
  std::vector<Picture> pictures;
  for (int t = 0; t < 3; ++t) {
    pictures.push_back(Must(watched.Render(0, 64)));
    for (BatchedEnv* env : {&watched, unwatched.get()})
      Must(env->Step(std::vector(spec_.action.width(), 1.0F)));
  }
  EXPECT_EQ(watched.states(), unwatched->states());
  EXPECT_TRUE(pictures[0] != pictures[2]);
  EXPECT_TRUE(IsBadInput(watched.Render(0, 1), "expected a size"));
}

std::vector<EnvCase> Cases() {
  std::vector<EnvCase> cases;
  for (const auto& [name, yaml] : std::vector<std::pair<std::string, std::string>>{
           {"Slope", "extends: slope"},
           {"RangedSlope",
            "env: {type: slope-grid, cmps: [slope: {strength: [0, 0.3], direction: [0, 360]}]}"},
           {"MultiGrid", "extends: multigrid"},
           {"GridWorld", "extends: gridworld"},
           {"GridWorld200", "extends: gridworld-200d"},
           {"MountainCar", "extends: mountain-car"},
           {"PointMaze", "extends: point-maze"},
           {"MiniGrid", "extends: minigrid"},
           {"RangedCrawler",
            "env: {type: mjcf, model: crawler.xml, features: [left_shin], cmps: [{}, {mass: [0.5, "
            "1.5], gear: [0.5, 1]}]}"},
           {"Corridor", kCorridorConfig}}) {
    cases.push_back({.name = name + "Local", .yaml = yaml, .remote = false});
    cases.push_back({.name = name + "Remote", .yaml = yaml, .remote = true});
  }
  cases.push_back({.name = "Shortcut", .yaml = "extends: slope", .remote = true, .shortcut = true});
  // These are slow, and the remote case runs all the code of the local one.
  for (const auto& [name, preset] :
       std::vector<std::pair<std::string, std::string>>{{"Ant", "ant"},
                                                        {"AntStairs", "ant-stairs"},
                                                        {"Humanoid", "humanoid"},
                                                        {"Hand", "hand-reach"}}) {
    cases.push_back({.name = name, .yaml = "extends: " + preset, .remote = true});
  }
  return cases;
}

INSTANTIATE_TEST_SUITE_P(All, EnvConformance, testing::ValuesIn(Cases()), ByName());

class RemoteEnvBothWays : public testing::TestWithParam<bool> {};
INSTANTIATE_TEST_SUITE_P(Shortcut, RemoteEnvBothWays, testing::Bool());

TEST_P(RemoteEnvBothWays, GivesUpOnAHungStep) {
  const TestEnvServer server;
  const auto env =
      Must(server.Connect(/*deadline_seconds=*/1, GetParam())
               ->Open({.settings = R"({"type":"corridor","sleep_seconds":3})", .slots = 1}));
  Must(env->Reset({{SlotReset{}}}));
  EXPECT_TRUE(
      Fails(env->Step({{1.0F}}), absl::StatusCode::kDeadlineExceeded, "no answer within 1 s"));
}

TEST_P(RemoteEnvBothWays, StopsDuringAStep) {
  const TestEnvServer server;
  std::stop_source stop;
  const auto env =
      Must(server.Connect(60, GetParam(), stop.get_token())
               ->Open({.settings = R"({"type":"corridor","sleep_seconds":2})", .slots = 1}));
  Must(env->Reset({{SlotReset{}}}));
  const std::jthread stopper([&] {
    Pause(0.3, {});
    stop.request_stop();
  });
  EXPECT_TRUE(absl::IsCancelled(env->Step({{1.0F}})));
}

TEST_P(RemoteEnvBothWays, NamesAServerThatWentAway) {
  auto server = std::make_unique<TestEnvServer>();
  const std::string address = server->address().ToString();
  const auto env = Must(
      server->Connect(60, GetParam())->Open({.settings = R"({"type":"corridor"})", .slots = 1}));
  server.reset();
  EXPECT_TRUE(
      Fails(env->Reset({{SlotReset{}}}), absl::StatusCode::kUnavailable, "env server " + address));
}

}  // namespace
}  // namespace roam
