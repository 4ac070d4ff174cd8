// What endings, broken limits and held actions are worth.

#include "core/base/rollout/constraints.h"
#include "learner/entropy/visitation.h"
#include "learner/optimisers/decisions.h"
#include "tests/support/learner.h"

namespace roam {
namespace {

// One trajectory, whose one feature takes these values. Observations count the steps.
Trajectories PathThrough(const std::vector<float>& places, const std::map<int, Ending>& endings) {
  Trajectories path;
  path.count = path.observation_width = path.action_width = path.feature_width = 1;
  path.horizon = static_cast<int>(places.size());
  path.features.assign(places.begin(), places.end());
  for (int t = 0; t < path.horizon; ++t) {
    path.observations.push_back(static_cast<float>(t));
    path.actions.push_back(static_cast<float>(-t));
    path.next_observations.push_back(static_cast<float>(t + 1));
    path.endings.push_back(endings.contains(t) ? endings.at(t) : Ending::kNone);
  }
  return path;
}

TEST(Standing, AnAgentStaysWhereItsEpisodeEndedButATimeLimitIsNoEnding) {
  const std::vector<float> places = {1, 2, 3, 4, 5};
  EXPECT_THAT(CountedRows(PathThrough(places, {{2, Ending::kTerminated}}), {}),
              ElementsAre(0, 1, 2, 2, 2));
  EXPECT_THAT(CountedRows(PathThrough(places, {{2, Ending::kTruncated}}), {}),
              ElementsAre(0, 1, 2, 3, 4));
}

TEST(Standing, AnAgentStaysAtItsLastAllowedStateWhileItBreaksALimit) {
  const Constraints limit = {{{.feature = 0, .allowed = {.low = 0, .high = 0.1}}}};
  const Trajectories path = PathThrough({0, 0.1F, 7, -1, 0.05F}, {});
  EXPECT_THAT(limit.Violations(path), ElementsAre(0, 0, 1, 1, 0));
  EXPECT_THAT(CountedRows(path, limit), ElementsAre(0, 1, 1, 1, 4));

  const HeatmapAxis axis{.feature = 0, .range = {}, .bins = 20};
  const HeatmapSpec grid = FitGrid({.horizontal = axis, .vertical = axis}, {&path, 1});
  EXPECT_TRUE(grid.horizontal.range.Contains(-1) && grid.horizontal.range.Contains(7));
  for (const auto& [constraints, cells] : {std::pair(limit, 1), {Constraints(), 3}}) {
    Visitation visits(grid, constraints);
    visits.Add(path);
    EXPECT_EQ(visits.CellsCovered(), cells);
  }
}

// Pays each step its feature.
class PlaceReward final : public Reward {
 public:
  absl::StatusOr<Tensor> Compute(const Batch& batch) const override {
    return Upload(batch.steps.features, {batch.steps.steps()}, {});
  }
};

TEST(Standing, ADecisionEarnsItsStepsAndAnEndingTheRestOfTheHorizon) {
  Batch batch{.plan = {.horizon = 7},
              .steps = PathThrough({2, 4, 6, 8, 10, 12, -1}, {{2, Ending::kTerminated}})};
  batch.segments = batch.tail = CutAtEndings(batch.steps);
  const Decisions decisions = Must(Decisions::Of(batch, PlaceReward(), 2, /*discount=*/0.5));
  // Holding starts afresh with each episode. Four steps of standing are two decisions at -1.
  EXPECT_THAT(decisions.batch().steps.observations, ElementsAre(0, 2, 3, 5));
  EXPECT_THAT(decisions.batch().steps.next_observations, ElementsAre(2, 3, 5, 7));
  EXPECT_THAT(decisions.rewards(), ElementsAre(3, 3 - 0.5 - 0.25, 9, 5.5));
}

TEST(Standing, EveryAgentLearnsToKeepWithinALimitAndResumesWithItsPenalty) {
  const std::string config = R"(env: {type: gridworld}
choose_defaults: false
constraints: [{features: [0], above: -4.5}]
rollout: {trajectories: 20, horizon: 60}
policy: {hidden: [16], log_std: -1.5, output_scale: 0.01, prefit: {steps: 0}}
)";
  for (const std::string algorithm : {"{name: alpha-ppo, alpha: 1, k: 4, minibatches: 4}",
                                      "{name: mepol, k: 4, learning_rate: 0.003}"}) {
    Learner learner(config, {"algorithm=" + algorithm});
    const double before = Metric(learner.Train(1), "violation_share");
    const UpdateReport last = learner.Train(20);
    EXPECT_LT(Metric(last, "violation_share"), before / 3) << algorithm;

    Learner resumed(config, {"algorithm=" + algorithm});
    Must(resumed.agent->Restore(learner.agent->Save()));
    const double penalty = Metric(Must(resumed.Epoch(21)), "violation_penalty");
    EXPECT_EQ(penalty, Metric(Must(learner.Epoch(21)), "violation_penalty"));
    EXPECT_GT(penalty, 1);
  }
}

}  // namespace
}  // namespace roam
