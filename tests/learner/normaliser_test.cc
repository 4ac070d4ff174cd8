#include "learner/optimisers/normaliser.h"

#include <cmath>

#include "core/nn/model.h"
#include "tests/support/learner.h"

namespace roam {
namespace {

TEST(ObservationMoments, AreThoseOfAllBatchesWithoutTheEpisodesThatDiverged) {
  World world(kSmallSlope, {"algorithm.name=alpha-ppo"});
  const PolicyWeights policy = world.FreshPolicy();
  ObservationMoments moments{.normaliser = policy.normaliser};
  double sum = 0;
  double squares = 0;
  double count = 0;
  // In each trajectory, an episode of this many steps blows up after a sound one of 5.
  int epoch = 0;
  for (const int spoilt : {0, 30, 7}) {
    RolloutPlan plan = world.Plan();
    plan.epoch = ++epoch;
    Trajectories batch = world.Collect(plan, policy);
    for (int64_t row = 0; row < batch.steps(); ++row) {
      const int64_t t = row % batch.horizon;
      if (t == 4) batch.endings[row] = Ending::kTruncated;
      if (t > 4 && t <= 4 + spoilt) {
        batch.observations[2 * row] = 1e9;
        if (t == 4 + spoilt) batch.endings[row] = Ending::kDiverged;
        continue;
      }
      sum += batch.observations[2 * row];
      squares += std::pow(batch.observations[2 * row], 2);
      ++count;
    }
    moments.Add(batch, WholeTrajectories(batch), epoch);
    TensorFile saved;
    moments.Save(saved);
    moments = Must(ObservationMoments::Restore(saved, policy));
  }
  EXPECT_NEAR(moments.normaliser[0], sum / count, 1e-5);
  EXPECT_NEAR(1 / moments.normaliser[2], std::sqrt(squares / count - std::pow(sum / count, 2)),
              1e-5);
}

TEST(ObservationMoments, WaitForABatchThatDidNotAllDiverge) {
  World world(kSmallSlope, {"algorithm.name=alpha-ppo"});
  const PolicyWeights policy = world.FreshPolicy();
  const Trajectories sound = world.Collect(world.Plan(), policy);
  Trajectories spoilt = sound;
  std::ranges::fill(spoilt.endings, Ending::kDiverged);
  ObservationMoments late{.normaliser = policy.normaliser};
  ObservationMoments at_once = late;
  late.Add(spoilt, WholeTrajectories(spoilt), 1);
  late.Add(sound, WholeTrajectories(sound), 2);
  at_once.Add(sound, WholeTrajectories(sound), 1);
  EXPECT_EQ(late.normaliser, at_once.normaliser);
}

// Between two Gaussian policies without memory, each with its own normaliser.
double MeanKl(const PolicyWeights& from, const PolicyWeights& to, const Trajectories& batch,
              ThreadPool& pool) {
  const auto means = [&](const PolicyWeights& policy) {
    const Compute compute{.pool = &pool};
    const NetworkInputs inputs =
        Must(EncodeSteps(policy, {}, batch, WholeTrajectories(batch), compute));
    return Download<Floats>(Must(Model(policy, compute).Outputs(inputs)));
  };
  const Floats p = means(from);
  const Floats q = means(to);
  double sum = 0;
  for (size_t i = 0; i < p.size(); ++i) {
    const double s = from.parameters[from.parameters.size() - 2 + i % 2];
    const double t = to.parameters[to.parameters.size() - 2 + i % 2];
    sum += t - s + (std::exp(2 * s) + std::pow(p[i] - q[i], 2)) / (2 * std::exp(2 * t)) - 0.5;
  }
  return sum / static_cast<double>(batch.steps());
}

TEST(Normaliser, CountsInTheKlAndKeepsToTrposBound) {
  for (const std::string optimiser : {"ppo", "trpo"}) {
    Learner learner(kSmallSlope,
                    {"algorithm={name: alpha-ppo, alpha: 1, optimiser: " + optimiser + "}",
                     "policy={memory: none, output_scale: 1, hidden: [16]}"});
    for (int epoch = 1; epoch <= 3; ++epoch) {
      const PolicyWeights before = learner.agent->policy();
      const Trajectories batch = learner.world.Collect(learner.agent->Plan(epoch), before);
      const UpdateReport report = Must(learner.Epoch(epoch));
      const PolicyWeights& after = learner.agent->policy();
      const double kl = MeanKl(before, after, batch, learner.world.pool);
      EXPECT_NEAR(Metric(report, "kl"), kl, 1e-4 * kl) << optimiser << epoch;
      EXPECT_TRUE(optimiser == "ppo" || kl < 0.01) << kl;
      EXPECT_NE(after.parameters, before.parameters);
      EXPECT_NE(after.normaliser, before.normaliser);
    }
  }
}

TEST(Normaliser, CatchesUpWithTheMomentsUnderTrpo) {
  Learner learner(kSmallSlope, {"algorithm={name: alpha-ppo, alpha: 1, optimiser: trpo}",
                                "policy={memory: none, output_scale: 1, hidden: [16]}"});
  const auto lag = [&] {
    const PolicyWeights& policy = learner.agent->policy();
    const ObservationMoments moments =
        Must(ObservationMoments::Restore(learner.agent->Save(), policy));
    return std::abs(std::log(policy.normaliser[2] / moments.normaliser[2]));
  };
  Must(learner.Epoch(1));
  EXPECT_GT(lag(), 0.1);
  for (int epoch = 2; epoch <= 40; ++epoch) Must(learner.Epoch(epoch));
  EXPECT_LT(lag(), 0.01);
}

}  // namespace
}  // namespace roam
