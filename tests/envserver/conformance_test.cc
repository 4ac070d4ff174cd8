// The conformance suite of the environment seam: every domain, in this process and over gRPC.

#include <cmath>

#include "core/base/config/key_error.h"
#include "core/base/formats/bytes.h"
#include "tests/support/corridor.h"
#include "tests/support/fixtures.h"
#include "tests/support/matchers.h"

namespace roam {
namespace {

struct EnvCase {
  std::string name;
  std::string yaml;
  bool remote;
};

// Everything that one slot showed, as bytes, so that NaN equals itself.
using History = std::string;

class EnvConformance : public testing::TestWithParam<EnvCase> {
 protected:
  std::unique_ptr<BatchedEnv> Open(int slots) {
    return Must(envs_.Open({.settings = settings_, .slots = slots}));
  }

  SlotReset ResetOf(int slot, int seed) const {
    return {.slot = slot,
            .draw = world_.Plan().DrawCmp(spec_, seed),
            .seed = static_cast<uint64_t>(seed)};
  }

  std::unique_ptr<BatchedEnv> OpenRunning() {
    std::unique_ptr<BatchedEnv> env = Open(1);
    Must(env->Reset({{ResetOf(0, 1)}}));
    return env;
  }

  void AddRandomAction(Rng& rng, std::vector<float>& actions) const {
    for (int i = 0; i < spec_.action.width(); ++i) {
      actions.push_back(spec_.action.discrete()
                            ? static_cast<float>(rng.Bits() % spec_.action.choices)
                            : static_cast<float>(rng.Normal()) * spec_.action.high[i]);
    }
  }

  void ExpectWithinSpace(std::span<const float> observation) const {
    for (size_t i = 0; i < observation.size(); ++i) {
      ASSERT_TRUE(spec_.observation.low[i] <= observation[i] &&
                  observation[i] <= spec_.observation.high[i])
          << observation[i];
    }
  }

  // Plays at random, with a slot per seed.
  std::vector<History> Play(BatchedEnv& env, const std::vector<int>& seeds) const {
    std::vector<History> histories(seeds.size());
    std::vector<Rng> players(seeds.begin(), seeds.end());
    for (int t = 0; t < 100; ++t) {
      std::vector<SlotReset> resets;
      std::vector<float> actions;
      for (int slot = 0; slot < std::ssize(seeds); ++slot) {
        if (t == 0 || env.states().endings[slot] != Ending::kNone)
          resets.push_back(ResetOf(slot, seeds[slot] + 100 * t));
        AddRandomAction(players[slot], actions);
      }
      Must(env.Reset(resets));
      Must(env.Step(actions));
      const SlotStates& states = env.states();
      for (int slot = 0; slot < std::ssize(seeds); ++slot) {
        const auto observation = Rows(states.observations, spec_.observation.width(), slot);
        if (states.endings[slot] != Ending::kDiverged) ExpectWithinSpace(observation);
        EXPECT_EQ(states.rewards[slot], 0);
        absl::StrAppend(&histories[slot], AsBytes(observation),
                        AsBytes(Rows(states.endings, 1, slot)),
                        AsBytes(Rows(states.features, spec_.feature_width(), slot)));
      }
    }
    return histories;
  }

  World world_{GetParam().yaml};
  const std::string& settings_ = world_.config.env_settings;
  const EnvSpec& spec_ = world_.spec;
  TestEnvServer server_;
  std::unique_ptr<EnvProvider> remote_ = server_.Connect();
  EnvProvider& envs_ = GetParam().remote ? *remote_ : world_.envs;
};

TEST_P(EnvConformance, DescribesItselfAlikeEverywhereAndFromItsOwnSettings) {
  EXPECT_EQ(Must(envs_.Describe(settings_)), spec_);
  EXPECT_EQ(Must(envs_.Describe(spec_.settings)), spec_);
  EXPECT_EQ(Open(1)->spec(), spec_);
}

TEST_P(EnvConformance, ASlotDependsOnItsSeedAndActionsAlone) {
  const std::unique_ptr<BatchedEnv> env = Open(3);
  const std::vector<History> first = Play(*env, {1, 2, 3});
  EXPECT_TRUE(first[0] != first[1]);
  EXPECT_TRUE(Play(*env, {3, 9, 1})[0] == first[2]);
  EXPECT_TRUE(Play(*Must(world_.envs.Open({.settings = settings_, .slots = 1})), {2})[0] ==
              first[1]);
}

TEST_P(EnvConformance, ClipsActionsOrRefusesUnknownChoices) {
  const std::unique_ptr<BatchedEnv> wild = OpenRunning();
  const absl::Status status = wild->Step(std::vector(spec_.action.width(), 1e6F));
  if (spec_.action.discrete()) {
    EXPECT_TRUE(IsBadInput(status, "expected a choice"));
    return;
  }
  const std::unique_ptr<BatchedEnv> tame = OpenRunning();
  Must(tame->Step(spec_.action.high));
  EXPECT_EQ(wild->states(), tame->states());
}

TEST_P(EnvConformance, RefusesBadRequests) {
  const int width = spec_.action.width();
  EXPECT_TRUE(IsBadInput(envs_.Open({.settings = settings_, .slots = 0}), "slots"));
  EXPECT_TRUE(IsBadInput(envs_.Open({.settings = settings_, .slots = 1, .task = "fly"}),
                         "unknown task 'fly'"));
  EXPECT_TRUE(Fails(Open(1)->Step(std::vector<float>(width)), absl::StatusCode::kFailedPrecondition,
                    "must be reset"));
  EXPECT_TRUE(IsBadInput(OpenRunning()->Step(std::vector<float>(width + 1)), "expected 1 actions"));
  EXPECT_TRUE(IsBadInput(OpenRunning()->Step(std::vector(width, NAN)), "expected a finite"));
  EXPECT_TRUE(IsBadInput(Open(1)->Reset({{ResetOf(1, 1)}}), "expected a slot from 0 to 0"));
  SlotReset reset = ResetOf(0, 1);
  reset.draw.parameters.push_back(0);
  EXPECT_TRUE(IsBadInput(Open(1)->Reset({{reset}}), "parameter"));
  reset.draw.cmp = -1;
  EXPECT_TRUE(IsBadInput(Open(1)->Reset({{reset}}), "expected a CMP"));
}

TEST_P(EnvConformance, BlamesTheKeyOfABadSetting) {
  const absl::Status status = envs_.Describe(R"({"colour":1,)" + settings_.substr(1)).status();
  EXPECT_TRUE(IsBadInput(status, "env.colour: unknown key"));
  EXPECT_EQ(BlamedKey(status), "env.colour");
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
           {"Corridor", kCorridorConfig}}) {
    cases.push_back({.name = name + "Local", .yaml = yaml, .remote = false});
    cases.push_back({.name = name + "Remote", .yaml = yaml, .remote = true});
  }
  return cases;
}

INSTANTIATE_TEST_SUITE_P(All, EnvConformance, testing::ValuesIn(Cases()), ByName());

TEST(RemoteEnv, GivesUpOnAHungStep) {
  const TestEnvServer server;
  const auto env =
      Must(server.Connect(/*deadline_seconds=*/1)
               ->Open({.settings = R"({"type":"corridor","sleep_seconds":3})", .slots = 1}));
  Must(env->Reset({{SlotReset{}}}));
  EXPECT_TRUE(
      Fails(env->Step({{1.0F}}), absl::StatusCode::kDeadlineExceeded, "no answer within 1 s"));
}

TEST(RemoteEnv, NamesAServerThatWentAway) {
  auto server = std::make_unique<TestEnvServer>();
  const std::string address = server->address().ToString();
  const auto env =
      Must(server->Connect()->Open({.settings = R"({"type":"corridor"})", .slots = 1}));
  server.reset();
  EXPECT_TRUE(
      Fails(env->Reset({{SlotReset{}}}), absl::StatusCode::kUnavailable, "env server " + address));
}

}  // namespace
}  // namespace roam
