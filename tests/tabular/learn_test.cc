#include <cmath>

#include "tabular/learn/experiment.h"
#include "tabular/learn/goal_task.h"
#include "tests/tabular/mdps.h"

namespace roam::tabular {
namespace {

TEST(TransitionCounts, EstimateFrequenciesAndFillWhatIsUntried) {
  const FiniteMdp mdp = Named("single-chain");
  TransitionCounts counts(mdp);
  // Each row has 0.9 and 0.1 against ten times 0.1.
  EXPECT_NEAR(ModelError(mdp, counts.Estimate(Untried::kAnywhere)), std::sqrt(20 * 0.72), 1e-12);
  Rng rng(1);
  for (int i = 0; i < 20000; ++i) counts.Sample(mdp, Policy::Uniform(mdp), 3, rng);
  const FiniteMdp model = counts.Estimate(Untried::kNowhere);
  EXPECT_EQ(counts.visits(3), 20000);
  EXPECT_EQ(model.Successors(3, 0)[1].state, 4);
  EXPECT_NEAR(model.Successors(3, 0)[1].probability, 0.9, 0.01);
  EXPECT_EQ(model.Successors(4, 0)[0], (Successor{4, 1}));
}

TEST(GoalTask, PaysMoreForMoreSteps) {
  const FiniteMdp mdp = Named("single-chain");
  const GoalTask task = Must(GoalTask::Make(mdp, 9));
  Rng rng(1);
  EXPECT_THAT(Must(task.Attempt(Policy::Uniform(mdp), {1, 100'000}, rng)),
              ElementsAre(testing::Lt(0.05), DoubleNear(1, 1e-9)));
  EXPECT_TRUE(IsBadInput(GoalTask::Make(Chain({{1, 0}, {0, 1}}), 1), "can be reached"));
}

ExperimentOptions Everyone() {
  const SolveOptions program{
      .method = Method::kFrobenius, .xi = 0.1, .zeta = 0.7, .frobenius_tolerance = 1e-4};
  return {.explorers = {{Strategy::kIdeal, program},
                        {Strategy::kMaxEnt, program},
                        {Strategy::kCountBased, program},
                        {Strategy::kRandom, program}},
          .samples = 1005,
          .batch = 10,
          .runs = 6,
          .goal_steps = 100,
          .goal_attempts = 5};
}

TEST(Experiment, IdealBeatsRandomAndCountBasedOnTheDoubleChain) {
  ThreadPool pool(2);
  const Experiment experiment = Must(RunExperiment(Named("double-chain"), Everyone(), pool));
  EXPECT_EQ(experiment.samples.front(), 0);
  EXPECT_EQ(experiment.samples.back(), 1005);
  const auto last = [&](int explorer, Vector LearningCurves::* curve) {
    double sum = 0;
    for (const LearningCurves& run : experiment.curves[explorer]) sum += (run.*curve).back();
    return sum / Everyone().runs;
  };
  const auto entropy = &LearningCurves::state_entropy;
  EXPECT_NEAR(last(0, entropy), 2.79088589, 0.15);
  EXPECT_NEAR(last(3, entropy), 2.019198, kExact);
  EXPECT_GT(last(1, entropy), last(3, entropy) + 0.3);
  EXPECT_GT(last(0, entropy), last(2, entropy) + 0.1);
  EXPECT_LT(last(0, &LearningCurves::model_error), last(3, &LearningCurves::model_error));
  EXPECT_GT(last(0, &LearningCurves::goal_return), 2 * last(3, &LearningCurves::goal_return));
}

TEST(Experiment, ARunDependsOnNeitherThreadsNorOtherExplorers) {
  const FiniteMdp mdp = Named("single-chain");
  ExperimentOptions options = Everyone();
  options.samples = 100;
  ThreadPool three(3);
  const Experiment together = Must(RunExperiment(mdp, options, three));
  ThreadPool one(1);
  options.explorers.erase(options.explorers.begin() + 1);
  const Experiment fewer = Must(RunExperiment(mdp, options, one));
  EXPECT_TRUE(together.curves[0] == fewer.curves[0]);
  EXPECT_TRUE(together.curves[2] == fewer.curves[1]);
  EXPECT_FALSE(together.curves[0][0] == together.curves[0][1]);
}

}  // namespace
}  // namespace roam::tabular
