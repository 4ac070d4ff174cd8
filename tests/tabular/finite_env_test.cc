#include <unistd.h>

#include <filesystem>

#include "core/base/conformance/conformance.h"
#include "core/base/system/files.h"
#include "envserver/local_envs.h"
#include "tests/tabular/mdps.h"

namespace roam::tabular {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSwitch = R"({"transitions": [[[1, 0], [0, 1]], [[0, 1], [1, 0]]]})";

std::string Finite(const std::string& keys) { return R"({"type": "finite", )" + keys + "}"; }
std::string FromFile(const std::string& name) { return Finite(R"("mdp": ")" + name + "\""); }

TEST(FiniteEnv, KeepsToTheProtocolAndReadsItsOwnSettingsBack) {
  LocalEnvs envs;
  for (const std::string& settings :
       {FromFile("four-rooms"), Finite(absl::StrCat(R"("start": 1, "mdp": )", kSwitch)),
        Finite(R"("mdp": "explore", "cmps": [{}, {"mdp": "risk", "start": 0}])")}) {
    for (const CheckResult& result : Must(CheckConformance(envs, settings))) {
      EXPECT_TRUE(result.passed) << result.name << ": " << result.detail;
    }
    const EnvSpec spec = Must(envs.Describe(settings));
    EXPECT_EQ(Must(envs.Describe(spec.settings)), spec);
  }
  const EnvSpec rooms = Must(envs.Describe(FromFile("four-rooms")));
  EXPECT_EQ(rooms.observation, Space::Discrete(104));
  EXPECT_EQ(rooms.cmps[0].walls.size(), 11 * 11 - 104);
  for (const std::string& name : MdpNames()) Must(envs.Describe(FromFile(name)));
}

TEST(FiniteEnv, RandomActionsScoreWhatTheExactMethodSays) {
  constexpr int kSlots = 10000;
  LocalEnvs envs;
  const auto env = Must(envs.Open({.settings = FromFile("explore-slip"), .slots = kSlots}));
  const EvaluationSpec& evaluation = env->spec().evaluation;
  EXPECT_EQ(evaluation.estimator, Estimator::kCounts);
  EXPECT_EQ(evaluation.group_size, 1);
  Rng rng(1);
  std::vector<SlotReset> resets(kSlots);
  for (int slot = 0; slot < kSlots; ++slot) resets[slot] = {slot, {}, rng.Bits()};
  Must(env->Reset(resets));
  std::vector<Vector> shares(kSlots, Vector(3));
  std::vector<float> actions(kSlots);
  for (int step = 0; step <= evaluation.horizon; ++step) {
    for (int slot = 0; slot < kSlots; ++slot) {
      shares[slot][static_cast<int>(env->states().observations[slot])] += 1.0 / 6;
      actions[slot] = static_cast<float>(Below(2, rng));
    }
    Must(env->Step(actions));
  }
  double mean = 0;
  for (const Vector& trial : shares) mean += Entropy(trial) / kSlots;
  EXPECT_NEAR(mean, 0.82840635, 0.008);
}

TEST(FiniteEnv, NamesWhatIsWrong) {
  LocalEnvs envs;
  EXPECT_TRUE(IsBadInput(envs.Describe(R"({"type": "finite"})"), "env.mdp: missing"));
  EXPECT_TRUE(IsBadInput(envs.Describe(FromFile("explor")), "did you mean 'explore'"));
  EXPECT_TRUE(IsBadInput(envs.Describe(FromFile("own.json")), "--models DIR"));
  EXPECT_TRUE(IsBadInput(envs.Describe(Finite(R"("mdp": {"transitions": [[[0.5]]]})")),
                         "env.mdp: state 0, action 0: the probabilities sum to 0.5"));
  EXPECT_TRUE(IsBadInput(envs.Describe(Finite(R"("mdp": "risk", "start": 3)")), "env.start"));
  EXPECT_TRUE(IsBadInput(envs.Describe(Finite(R"("cmps": [{"mdp": "risk"}, {"mdp": "imitate"}])")),
                         "env.cmps[1].mdp: expected the 3 states"));
}

class FiniteFiles : public testing::Test {
 protected:
  void SetUp() override { fs::create_directories(models_); }
  void TearDown() override { fs::remove_all(root_); }

  fs::path root_ = fs::temp_directory_path() / absl::StrCat("roam-finite-", getpid());
  fs::path models_ = root_ / "models";
  LocalEnvs confined_{BuiltInEnvTypes(ModelFolder{.path = models_})};
};

TEST_F(FiniteFiles, StayInTheirFolder) {
  Must(WriteFileAtomically(root_ / "outside.json", kSwitch));
  fs::create_symlink(root_ / "outside.json", models_ / "link.json");
  LocalEnvs free(BuiltInEnvTypes(ModelFolder{.path = models_, .confined = false}));
  for (const std::string& name :
       std::vector<std::string>{"../outside.json", "link.json", root_ / "outside.json"}) {
    EXPECT_TRUE(IsBadInput(confined_.Describe(FromFile(name)), "lies outside"));
    EXPECT_EQ(Must(free.Describe(FromFile(name))).observation, Space::Discrete(2));
  }
  EXPECT_TRUE(IsBadInput(confined_.Describe(FromFile("absent.csv")), "no such file"));
  EXPECT_TRUE(IsBadInput(confined_.Describe(FromFile(".")), "is not a file"));
}

TEST_F(FiniteFiles, TheHashFollowsTheProbabilitiesAndNotTheFormat) {
  const auto hash = [&](const std::string& content) {
    Must(WriteFileAtomically(models_ / "own", content));
    return Must(confined_.Describe(FromFile("own"))).model_hash;
  };
  EXPECT_EQ(hash(kSwitch), hash("0,0,0,1\n0,1,1,1\n1,0,1,1\n1,1,0,1\n"));
  EXPECT_NE(hash(kSwitch), hash("0,0,0,1\n0,1,1,1\n1,0,1,1\n1,1,1,1\n"));
}

}  // namespace
}  // namespace roam::tabular
