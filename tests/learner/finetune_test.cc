#include <cmath>

#include "tests/support/corridor.h"
#include "tests/support/learner.h"

namespace roam {
namespace {

double Return(Learner& learner) {
  const Task task = Must(Task::Find(learner.world.config.finetune, learner.world.spec));
  return Must(EvaluateReturn(learner.Job(), task, false, {})).average_return();
}

// Walking to the middle and staying there earns 5.5 from one start and 6 from the other.
TEST(SlowFinetune, SolvesADenseRewardTask) {
  const char* finetune = "finetune={task: exit, steps: 600, discount: 0.8}";
  for (const auto& [choice, detail] : {std::pair("policy.memory=none", "seed=0"),
                                       {"policy.memory=gru", "policy.gru=4"},
                                       {"policy.memory=window", "policy.window=4"},
                                       {"finetune.optimiser=ppo", "finetune.learning_rate=1e-3"}}) {
    Learner learner(kCorridorConfig,
                    {"env.dense=true", "policy.output_scale=0.01", finetune, choice, detail});
    EXPECT_LT(Return(learner), 3) << choice;
    learner.Train(60);
    EXPECT_NEAR(Return(learner), 5.75, 0.15) << choice;
  }
}

// A random walk reaches this goal in about 2% of episodes, so learning does not wait on luck.
TEST(Finetune, TeachesAGaussianPolicyAGoalFromTheConfig) {
  Learner learner(kSmallSlope, {"tasks=[{name: door, features: [x, y], centre: [-0.3, -0.5], "
                                "radius: 0.1, cmps: [gwn]}]",
                                "policy.output_scale=0.01",
                                "finetune={task: door, steps: 4000, kl_threshold: 0.03}"});
  EXPECT_LT(Return(learner), 0.5);
  const UpdateReport report = learner.Train(30);
  EXPECT_GT(Return(learner), 0.9);
  EXPECT_EQ(report.steps, 4000);
  EXPECT_EQ(Metric(report, "average_return"), Metric(report, "success_rate"));
}

TEST(Finetune, ABatchIsWholeEpisodesCutOnce) {
  Learner learner(kSmallSlope, {"finetune={task: gwn/goal-9, steps: 1001}"});
  const RolloutPlan plan = learner.agent->Plan(1);
  const Trajectories batch = learner.world.Collect(plan, learner.agent->policy());
  std::vector<Segment> episodes = WholeEpisodes(plan, batch, 1001);
  int steps = episodes.back().steps;
  int successes = 0;
  episodes.pop_back();
  for (const Segment& episode : episodes) {
    steps += episode.steps;
    const auto state = Rows(batch.next_observations, 2, episode.last_row());
    const bool arrived = std::hypot(state[0] + 0.716, state[1] + 0.563) < 0.101;
    successes += arrived ? 1 : 0;
    EXPECT_EQ(episode.ending, arrived ? Ending::kTerminated : Ending::kTruncated);
    EXPECT_TRUE(arrived || episode.steps == 40);
  }
  EXPECT_EQ(steps, 1001);
  EXPECT_GT(successes, 0);
}

TEST(Goal, IsABallOrThresholdsAndIncludesItsBorder) {
  const Goal ball{.features = {2, 0}, .centre = {1, 1}, .radius = 5};
  EXPECT_TRUE(ball.Contains({{4, 99, 5}}));
  EXPECT_FALSE(ball.Contains({{4.1, 1, 5}}));
  const Goal band{.features = {1}, .above = {2}, .below = {3}};
  EXPECT_TRUE(band.Contains({{0, 2}}));
  EXPECT_FALSE(band.Contains({{2, 1.9}}));
  EXPECT_FALSE(band.Contains({{2, 3.1}}));
}

TEST(CheckFinetune, BlamesTheKeyThatDoesNotFit) {
  const auto check = [](const std::vector<std::string>& overrides) {
    const World world(kSmallSlope, overrides);
    return CheckAgent(world.config, world.spec, {.threads = 2});
  };
  EXPECT_TRUE(IsBadInput(check({"finetune.task=gwn/goal-50"}), "unknown task 'gwn/goal-50'"));
  EXPECT_TRUE(IsBadInput(check({"finetune={task: gwn/goal-1, cmps: [gwe]}"}), "finetune.cmps: "));
  EXPECT_TRUE(IsBadInput(check({"finetune.task=a", "tasks=[{name: a, features: [z], above: 1}]"}),
                         "tasks[0].features: unknown feature 'z'"));
  EXPECT_TRUE(IsBadInput(
      check({"finetune.task=gwn/goal-1", "tasks=[{name: gwn/goal-1, features: [x], above: 1}]"}),
      "already has a task"));
  EXPECT_TRUE(IsBadInput(
      ParseConfig(kSmallSlope, {"tasks=[{name: a, features: [x, y], centre: [0], radius: 1}]"}),
      "tasks[0]"));
}

}  // namespace
}  // namespace roam
