// The conformance suite of the agent seam, and what αMEPOL must achieve.

#include <cmath>
#include <ranges>
#include <set>

#include <nlohmann/json.hpp>

#include "absl/strings/str_replace.h"
#include "core/base/policy/policy_file.h"
#include "core/nn/policy.h"
#include "learner/entropy/risk.h"
#include "tests/support/corridor.h"
#include "tests/support/learner.h"

namespace roam {
namespace {

struct AgentCase {
  std::string name;
  std::string yaml;
  std::vector<std::string> overrides = {};
};

class AgentConformance : public testing::TestWithParam<AgentCase> {
 protected:
  Learner learner_{GetParam().yaml, GetParam().overrides};
};

using MepolUpdate = AgentConformance;

TEST_P(MepolUpdate, ImprovesItsObjectiveWithinTheTrustRegion) {
  const PolicyWeights before = learner_.agent->policy();
  const UpdateReport report = Must(learner_.Epoch(1));
  EXPECT_NE(learner_.agent->policy(), before);
  EXPECT_EQ(report.entropies.size(), learner_.agent->Plan(1).groups());
  EXPECT_GT(Metric(report, "predicted_cvar"), Metric(report, "entropy_cvar"));
  EXPECT_LE(Metric(report, "entropy_cvar"), Metric(report, "entropy_var"));
  EXPECT_LE(Metric(report, "kl"),
            Json::parse(learner_.world.config.resolved)["algorithm"]["kl_threshold"]);
}

// Five epochs take MaxEnt through a whole round, and into the next.
TEST_P(AgentConformance, ContinuesExactlyFromWhatItSavedOnAnyNumberOfThreads) {
  const PolicyWeights before = learner_.agent->policy();
  for (int epoch = 1; epoch <= 5; ++epoch) {
    Learner restored(GetParam().yaml, GetParam().overrides, 1 + epoch % 3, learner_.folder);
    Must(restored.agent->Restore(learner_.agent->Save()));
    Must(learner_.Epoch(epoch));
    Must(restored.Epoch(epoch));
    ASSERT_EQ(restored.agent->Save(), learner_.agent->Save()) << "epoch " << epoch;
  }
  EXPECT_NE(learner_.agent->policy(), before);
}

TEST_P(AgentConformance, StopsWhenAskedAndRestoringUndoesAnyError) {
  const TensorFile before = learner_.agent->Save();
  Must(learner_.Epoch(1));
  const TensorFile after = learner_.agent->Save();
  std::stop_source stop;
  stop.request_stop();
  EXPECT_TRUE(absl::IsCancelled(learner_.Epoch(2, stop.get_token()).status()));
  EXPECT_TRUE(IsBadInput(learner_.agent->Restore({}), "is missing"));
  Must(learner_.agent->Restore(before));
  EXPECT_EQ(learner_.agent->Save(), before);
  Must(learner_.Epoch(1));
  EXPECT_EQ(learner_.agent->Save(), after);
}

TEST_P(AgentConformance, ReportsEachMetricOnceAndFinite) {
  const UpdateReport report = learner_.Train(2);
  std::set<std::string> names;
  for (const auto& [name, unused] : report.metrics) {
    EXPECT_TRUE(names.insert(name).second && std::isfinite(Metric(report, name))) << name;
  }
  EXPECT_THAT(names, testing::IsSupersetOf({"kl", "accepted_steps", "rejected_steps"}));
  EXPECT_GT(report.steps, 0);
}

std::vector<AgentCase> MepolCases() {
  return {
      {"AlphaMepol", kSmallSlope},
      {"Mepol",
       kSmallSlope,
       {"algorithm.name=mepol", "algorithm.alpha=1", "rollout.group_size=20"}},
      {"TightRegion", kSmallSlope, {"algorithm.kl_threshold=1e-3", "algorithm.neighbours=faiss"}},
      {"DiscreteWithEndings", kCorridorConfig},
      {"Counts",
       kCorridorConfig,
       {"env.discrete=true", "algorithm.estimator=counts", "algorithm.k=9999"}},
      {"Window", kCorridorConfig, {"policy.memory=window"}},
      {"Traces", kSmallSlope, {"policy.memory=traces"}},
      {"Cells", kSmallSlope, {"policy.memory=traces", "policy.traces.over=cells"}},
      {"Gru", kSmallSlope, {"policy.memory=gru", "policy.gru=5"}},
      {"TensorsGru",
       kCorridorConfig,
       {"policy={memory: gru, gru: 5}", "learner.engine=tensors", "rollout.trajectories=32",
        "rollout.group_size=8"}},
      {"TensorsTraces", kSmallSlope, {"policy.memory=traces", "learner.engine=tensors"}},
      {"Encoder", kSmallMiniGrid},
      {"TensorsEncoder", kSmallMiniGrid, {"learner.engine=tensors"}},
      {"Tensors", kSmallSlope, {"learner.engine=tensors"}},
      {"TensorsDiscrete",
       kCorridorConfig,
       {"learner.engine=tensors", "algorithm.neighbours=kd-tree"}}};
}

std::vector<AgentCase> RewardCases() {
  const std::string ppo = "algorithm.name=alpha-ppo";
  const std::string tensors = "learner.engine=tensors";
  const std::string maxent = "algorithm={name: maxent, alpha: 1, member_epochs: 2}";
  const std::string re3 = "algorithm={name: re3, alpha: 1, replay_size: 300}";
  const std::string apt = "algorithm={name: apt, alpha: 1, replay_size: 300}";
  const std::string by_sac = "algorithm={optimiser: sac, sac: {hidden: [16], batch_size: 200}}";
  const std::string exit = "finetune={task: exit, steps: 100}";
  return {
      {"AlphaPpo", kSmallSlope, {ppo}},
      {"AlphaTrpo", kSmallSlope, {ppo, "algorithm.optimiser=trpo", "policy.output_scale=1"}},
      {"AlphaPpoGru", kCorridorConfig, {ppo, "policy={memory: gru, gru: 5}"}},
      {"AlphaPpoImages", kSmallMiniGrid, {ppo}},
      {"AlphaPpoCounts", kCorridorConfig, {ppo, "algorithm.estimator=counts"}},
      {"AlphaPpoTensors", kSmallSlope, {ppo, tensors}},
      {"MaxEnt", kSmallSlope, {maxent}},
      {"MaxEntWindow", kSmallSlope, {maxent, "policy.memory=window", "algorithm.components=1"}},
      {"MaxEntTensors", kSmallSlope, {maxent, tensors}},
      {"Re3", kSmallSlope, {re3, "policy.memory=traces"}},
      {"Re3Tail", kSmallSlope, {"algorithm={name: re3, alpha: 0.5}"}},
      {"Re3Tensors", kSmallSlope, {re3, tensors}},
      {"Apt", kSmallSlope, {apt, "policy={memory: gru, gru: 5}"}},
      {"AptImages", kSmallMiniGrid, {apt}},
      {"AlphaPpoBySac", kSmallSlope, {ppo, by_sac}},
      {"MaxEntBySac", kSmallSlope, {maxent, by_sac}},
      {"AptBySac", kSmallSlope, {apt, by_sac, "policy={hold: 3, octaves: 2}"}},
      {"RndBySacTensors", kSmallSlope, {"algorithm.name=rnd", by_sac, tensors}},
      {"AlphaSacWithinLimits",
       kSmallSlope,
       {"algorithm={name: alpha-sac, objects: [x]}", by_sac,
        "constraints=[{features: [y], above: 0}]"}},
      {"AlphaSacCounts",
       kCorridorConfig,
       {"algorithm={name: alpha-sac, estimator: counts}", by_sac, "env.discrete=true"}},
      {"Sac",
       kCorridorConfig,
       {exit, "env.dense=true", "finetune={optimiser: sac, sac: {hidden: [8], warmup_steps: 0}}"}},
      {"DiaynBySac", kSmallSlope, {"algorithm.name=diayn", by_sac}},
      {"SmmBySacTensors",
       kCorridorConfig,
       {"algorithm.name=smm", by_sac, tensors, "env.discrete=true"}},
      {"IcmDiscrete", kCorridorConfig, {"algorithm.name=icm", "env.discrete=true"}},
      {"Gpomdp", kSmallSlope, {ppo, "algorithm.optimiser=gpomdp", "policy.hold=2"}},
      {"Trpo", kCorridorConfig, {exit}},
      {"TrpoGruTensors", kCorridorConfig, {exit, "policy={memory: gru, gru: 5}", tensors}},
      {"Ppo", kSmallSlope, {"finetune={task: gwn/goal-9, steps: 300, optimiser: ppo}"}}};
}

// Whatever is in the registry, with its own defaults, on vectors and on images. Agents that train
// in rounds need shorter ones to finish any.
std::vector<AgentCase> RegisteredCases() {
  std::vector<AgentCase> cases;
  for (const std::string& name : AgentNames()) {
    if (name == "python") continue;  // It needs a server, and has its tests in python/tests.
    const auto unread = Must(ParseConfig(kSmallSlope, {"algorithm={name: " + name + "}"})).unread;
    std::string choice = "algorithm={k: 5, name: " + name;
    for (const auto& [key, value] : {std::pair("member_epochs", "2"),
                                     {"skill_epochs", "2"},
                                     {"maml", "{tasks_per_epoch: 4, cg_iterations: 2}"}}) {
      if (!unread.contains(absl::StrCat("algorithm.", key)))
        absl::StrAppend(&choice, ", ", key, ": ", value);
    }
    choice += "}";
    const std::string label = absl::StrReplaceAll(name, {{"-", "_"}});
    cases.push_back({label, kSmallSlope, {choice}});
    cases.push_back(
        {label + "_without_kernels", kCorridorConfig, {choice, "learner.engine=tensors"}});
    cases.push_back({label + "_on_images", kSmallMiniGrid, {choice}});
    // MiniGrid's own goals are too far for such short episodes.
    if (name == "maml") {
      cases.back().overrides = {choice, "tasks=[{name: near, features: [x], above: [3]}]",
                                "algorithm.maml.tasks=[near]"};
    }
  }
  return cases;
}

std::vector<AgentCase> BonusCases() {
  std::vector<AgentCase> cases;
  for (const std::string& name : BonusNames() | std::views::drop(1)) {
    const std::string label = absl::StrReplaceAll(name, {{"-", "_"}});
    const std::string task = "finetune={task: gwn/goal-9, steps: 200, bonus: " + name;
    cases.push_back(
        {label + "_by_ppo", kSmallSlope, {task + ", optimiser: ppo, replay_successes: true}"}});
    cases.push_back(
        {label + "_by_sac",
         kSmallSlope,
         {task + ", optimiser: sac, sac: {hidden: [8], warmup_steps: 0, updates_per_step: 0.1}}"}});
  }
  return cases;
}

INSTANTIATE_TEST_SUITE_P(Bonuses, AgentConformance, testing::ValuesIn(BonusCases()), ByName());
INSTANTIATE_TEST_SUITE_P(Registered, AgentConformance, testing::ValuesIn(RegisteredCases()),
                         ByName());
INSTANTIATE_TEST_SUITE_P(All, MepolUpdate, testing::ValuesIn(MepolCases()), ByName());
INSTANTIATE_TEST_SUITE_P(Mepol, AgentConformance, testing::ValuesIn(MepolCases()), ByName());
INSTANTIATE_TEST_SUITE_P(Rewards, AgentConformance, testing::ValuesIn(RewardCases()), ByName());

TEST(SlowAlphaMepol, LearnsToExploreTheAdverseSlopeWhichMepolNeglects) {
  const auto train = [](const std::string& alpha) {
    auto learner = std::make_unique<Learner>(
        "extends: slope",
        std::vector<std::string>{"algorithm.alpha=" + alpha, "algorithm.learning_rate=3e-4",
                                 "algorithm.max_steps=10", "policy.hidden=[32, 32]",
                                 "policy.prefit.learning_rate=0.01", "rollout.horizon=100"});
    EXPECT_LT(std::max(learner->Score(0), learner->Score(1)), -1);
    learner->Train(50);
    return learner;
  };
  const auto averse = train("0.2");
  const auto neutral = train("1");
  EXPECT_GT(averse->Score(0), 0);
  EXPECT_GT(averse->Score(1), -0.5);
  EXPECT_GT(neutral->Score(0), 0.5);
  EXPECT_GT(averse->Score(1), neutral->Score(1) + 0.5);
}

TEST(Prefit, MovesTheMeanToItsTargetAndLeavesTheSpread) {
  const Learner learner(kSmallSlope, {"policy.log_std=-9",
                                      "policy.prefit={steps: 300, states: 300, "
                                      "learning_rate: 0.01, target: [0.3, -0.2]}"});
  const auto policy = Must(MakePolicy(learner.agent->policy()));
  std::vector<Rng> noise(2);
  std::vector<float> actions(4);
  Must(policy->StartSession(2, {})->Act({{0.5F, -0.7F, -0.3F, 0.1F}}, noise, actions));
  EXPECT_THAT(actions, Pointwise(FloatNear(0.02), {0.3F, -0.2F, 0.3F, -0.2F}));
  EXPECT_EQ(learner.agent->policy().parameters.back(), -9);
}

TEST(Features, AreChosenByNameOrIndexAndScaled) {
  const auto entropy = [](const std::vector<std::string>& overrides) {
    return Mean(Must(Learner(kSmallSlope, overrides).Epoch(1)).entropies);
  };
  const double of_y = entropy({"algorithm.features=y"});
  EXPECT_NE(entropy({"algorithm.features=x"}), of_y);
  EXPECT_NEAR(entropy({"algorithm.features=[1]", "algorithm.feature_scales=4"}), of_y + std::log(4),
              1e-9);
}

TEST(Features, KeepTheEnvironmentsScalesUnlessOthersAreChosen) {
  const auto entropy = [](const std::string& scales, const std::string& features) {
    return Mean(
        Must(Learner(kSmallSlope,
                     {"policy.prefit.target=0",
                      "env={type: mjcf, model: crawler.xml, features: [torso.x], feature_scales: " +
                          scales + "}",
                      "algorithm.features=" + features})
                 .Epoch(1))
            .entropies);
  };
  const double plain = entropy("1", "[]");
  EXPECT_NEAR(entropy("4", "[]"), plain + std::log(4), 1e-9);
  EXPECT_EQ(entropy("4", "[torso.x]"), plain);
}

TEST(Counts, TeachTheCorridorsWalkerToSpreadOut) {
  Learner learner(
      kCorridorConfig,
      {"env.discrete=true", "algorithm={estimator: counts, features: [position], alpha: 1}",
       "algorithm.learning_rate=0.01", "algorithm.kl_threshold=0.02", "rollout.trajectories=200",
       "rollout.group_size=100", "rollout.horizon=10"});
  const double before = Mean(Must(learner.Epoch(1)).entropies);
  for (int epoch = 2; epoch < 15; ++epoch) Must(learner.Epoch(epoch));
  const double after = Mean(Must(learner.Epoch(15)).entropies);
  const double even = std::log(kCorridorExit + 1);
  EXPECT_LT(before, even - 0.05);
  EXPECT_GT(after, even - 0.005);
  EXPECT_LE(after, even);
}

TEST(CheckAgent, BlamesTheKeyThatDoesNotFit) {
  const auto check = [](const std::string& assignment, const char* yaml = kSmallSlope) {
    const World world(yaml, {assignment});
    return CheckAgent(world.config, world.spec, {.threads = 2});
  };
  EXPECT_TRUE(IsBadInput(check("algorithm.features=[z]"),
                         "algorithm.features: unknown feature 'z'; expected one of x, y"));
  EXPECT_TRUE(IsBadInput(check("algorithm.features=[2]"), "expected a feature from 0 to 1, got 2"));
  EXPECT_TRUE(IsBadInput(check("algorithm.features=[x, 0]"), "expected each feature once"));
  EXPECT_TRUE(IsBadInput(check("algorithm.feature_scales=[1]"),
                         "algorithm.feature_scales: expected one scale for each"));
  EXPECT_TRUE(IsBadInput(check("policy.prefit.target=[1, 2, 3]"),
                         "policy.prefit.target: expected one number"));
  EXPECT_TRUE(
      IsBadInput(check("algorithm.k=200"), "algorithm.k: expected fewer than the 200 particles"));
  EXPECT_TRUE(IsBadInput(check("algorithm.estimator=encoder"),
                         "algorithm.estimator: the encoder needs observations that are images"));
  EXPECT_TRUE(
      IsBadInput(check("algorithm.count_start=true"), "algorithm.count_start: expected false"));
  EXPECT_TRUE(IsBadInput(check("policy.convolution.filters=4"), "is not an image"));
  EXPECT_TRUE(IsBadInput(check("algorithm.features=[x, y]", kSmallMiniGrid),
                         "algorithm.features: the encoder needs 147 features"));
  EXPECT_TRUE(IsBadInput(check("policy.convolution.kernels=3", kSmallMiniGrid),
                         "policy.convolution: stage 1 leaves nothing of a 7 by 7 image"));
  EXPECT_TRUE(IsBadInput(check("policy.normalise=true"), "policy.normalise: "));
  EXPECT_TRUE(IsBadInput(check("algorithm.feature_low=[1, 2, 3]"), "algorithm.feature_low: "));
  EXPECT_TRUE(IsBadInput(check("policy={memory: traces, traces: {over: cells, axes: [2]}}"),
                         "policy.traces"));
  EXPECT_TRUE(IsBadInput(check("device=cuda:99"), "device: cannot use 'cuda:99': "));
  EXPECT_TRUE(IsBadInput(check("device=gpu"), "'gpu': expected auto, cpu, cuda or cuda:N"));
}

TEST(CheckAgent, RefusesAMixtureThatNoFileCouldHold) {
  const auto check = [](int64_t members) {
    const World world(kSmallSlope, {"algorithm={name: maxent, member_epochs: 1}",
                                    absl::StrCat("epochs=", 2 * (members - 1))});
    return CheckAgent(world.config, world.spec, {.threads = 2});
  };
  const int64_t most = MostMembers(World(kSmallSlope).FreshPolicy().architecture);
  EXPECT_TRUE(check(most).ok());
  EXPECT_TRUE(IsBadInput(check(most + 1), "epochs: the mixture would have"));
}

TEST(CheckAgent, AllowsSlopeIn800MbAndBlamesWhatIsTooLarge) {
  const auto check = [](const std::string& assignment) {
    const World world("extends: slope", {assignment});
    return CheckAgent(world.config, world.spec, {.threads = 2, .usable_bytes = 800'000'000});
  };
  EXPECT_TRUE(check("seed=0").ok());
  EXPECT_TRUE(
      IsBadInput(check("rollout.trajectories=20000"), "rollout.trajectories: the job cannot fit"));
  EXPECT_TRUE(IsBadInput(check("policy.hidden=[9000, 9000]"), "policy.hidden: the job cannot fit"));
  EXPECT_TRUE(IsBadInput(check("algorithm.k=1999"), "algorithm.k: the job cannot fit"));
}

}  // namespace
}  // namespace roam
