// What a replay keeps, what is drawn from it, and the search among all that it has held.

#include <cmath>
#include <set>

#include "learner/dataset/episode_file.h"
#include "learner/entropy/neighbours/growing_index.h"
#include "learner/entropy/neighbours/selection.h"
#include "learner/replay/focus.h"
#include "learner/replay/relabel.h"
#include "learner/replay/tail_weights.h"
#include "tests/support/devices.h"
#include "tests/support/learner.h"
#include "tests/support/tensors.h"

namespace roam {
namespace {

EnvSpec LineSpec() {
  EnvSpec spec;
  spec.observation = spec.action = Space::Cube(1, 1e6);
  spec.features = {"place"};
  spec.cmps = {{.name = "line"}};
  return spec;
}

// Its states count up from `first`, and each step is paid the state that it leaves.
Episode CountingEpisode(int first, int steps, bool terminated = false) {
  Episode episode{.steps = steps, .terminated = terminated};
  for (int t = 0; t <= steps; ++t) episode.observations.push_back(static_cast<float>(first + t));
  episode.features = episode.observations;
  episode.actions = episode.paid = {episode.features.begin(), episode.features.end() - 1};
  return episode;
}

TEST(ReplayTable, KeepsTheNewestEpisodesThatFitItsBound) {
  const EnvSpec spec = LineSpec();
  ReplayTable table(spec, 20 * ReplayTable::BytesPerRow(spec), {});
  for (int i = 0; i < 30; ++i) {
    table.Add({{CountingEpisode(100 * i, 1 + i % 7)}});
    int64_t rows = 0;
    for (int64_t kept = 0; kept < std::ssize(table.episodes()); ++kept) {
      const int number = i + 1 - static_cast<int>(std::ssize(table.episodes()) - kept);
      const Stretch whole{.episode = kept, .first = 0, .steps = table.episodes()[kept].steps};
      ASSERT_EQ(table.Read({&whole, 1})[0].features,
                CountingEpisode(100 * number, 1 + number % 7).features);
      rows += whole.steps + 1;
    }
    EXPECT_EQ(table.steps() + std::ssize(table.episodes()), rows);
    EXPECT_TRUE(rows <= 20 && (i < 5 || rows > 20 - 2 * 8)) << rows;
  }
}

TEST(Sampler, SumsHeldStepsUpToAnEndingOnEveryDevice) {
  for (const Device device : Devices()) {
    ReplayTable table(LineSpec(), 1000, device);
    table.Add({{CountingEpisode(10, 5, /*terminated=*/true), CountingEpisode(100, 1)}});
    const PolicyWeights policy{.architecture = {.observation_width = 1, .outputs = 1, .hold = 2},
                               .parameters = {}};
    const Sampler sampler{.policy = policy, .discount = 0.5, .describe = [](const CmpDraw&) {
                            return std::vector<float>();
                          }};
    Rng rng(1);
    const Transitions drawn = sampler.Draw(
        table, StretchPool::OfEpisodes(table, [](const auto&) { return 1; }), 100, 2, rng);
    std::set<std::vector<double>> rows;
    for (const Tensor& row :
         at::cat({drawn.inputs, drawn.actions, drawn.next_inputs, drawn.returns, drawn.discounts},
                 1)
             .unbind())
      rows.insert(Numbers(row));
    EXPECT_THAT(
        rows, ElementsAre(ElementsAre(10, 10, 14, 10.5 + 0.5 * 12.5, 0.25),
                          ElementsAre(12, 12, 15, 12.5 + 0.5 * 7, 0), ElementsAre(14, 14, 15, 7, 0),
                          ElementsAre(100, 100, 101, 50, 0.5)));
  }
}

TEST(Sampler, EncodesObservationsAsAnActorDoes) {
  World world("extends: point-maze", {"policy.clip_inputs=true"});
  PolicyWeights policy = world.FreshPolicy();
  policy.normaliser = {1, 2, 0.5, 30};
  policy.seen = {0, -9, 1, 9};
  const Trajectories batch = world.Collect(world.Plan(), policy);
  const NetworkInputs stepwise =
      Must(EncodeSteps(policy, world.Plan(), batch, CutAtEndings(batch), {.pool = &world.pool}));
  EXPECT_THAT(Numbers(EncodeObservations(policy, Upload(batch.observations, {batch.steps(), 2}))),
              Pointwise(DoubleNear(1e-5), Numbers(stepwise.rows)));
}

// The shares of draws that each step of an episode gets, where only the third is paid `prize`.
std::vector<double> FocusedShares(float prize) {
  constexpr int kDraws = 20'000;
  Episode episode = CountingEpisode(0, 20);
  episode.paid.assign(20, 0);
  episode.paid[2] = prize;
  ReplayTable table(LineSpec(), 1000, {});
  table.Add({{episode}});
  const PolicyWeights policy{.architecture = {.observation_width = 1, .outputs = 1},
                             .parameters = {}};
  const Sampler sampler{.policy = policy,
                        .describe = [](const CmpDraw&) { return std::vector<float>(); }};
  const StretchPool all = StretchPool::OfEpisodes(table, [](const auto&) { return 1; });
  Rng rng(1);
  Focus focus(/*steps=*/2);
  focus.Consider(sampler.Draw(table, all, 1000, 1, rng));
  std::vector<double> shares(20);
  for (const double state :
       Numbers(sampler.Draw(table, focus.Applied(all, 0.6), kDraws, 1, rng).inputs))
    shares[static_cast<size_t>(state)] += 1.0 / kDraws;
  return shares;
}

TEST(Focus, FavoursWhatFollowsAWellPaidStepAndNotThatStepsLuck) {
  EXPECT_THAT(FocusedShares(0), Each(DoubleNear(0.05, 0.01)));
  std::vector<double> expected(20, 0.02);
  expected[3] = expected[4] = 0.32;
  EXPECT_THAT(FocusedShares(1), Pointwise(DoubleNear(0.01), expected));
}

// Pays how far a step has led from the first one that it is shown of its episode.
class TravelReward final : public Reward {
 public:
  absl::StatusOr<Tensor> Compute(const Batch& batch) const override {
    const ParticleSpace space{.features = {0}, .objects = {0}};
    return Upload(space.Extract(batch.steps), {batch.steps.steps()});
  }
};

TEST(Relabelling, PaysAStretchAsItWouldItsWholeEpisode) {
  roam::Setup setup{.config = {}, .spec = LineSpec(), .compute = {}};
  setup.config.algorithm.objects = {"place"};
  ReplayTable table(setup.spec, 1000, {});
  table.Add({{CountingEpisode(50, 7)}});
  Rng rng(1);
  const StretchPool all = StretchPool::OfEpisodes(table, [](const auto&) { return 1; });
  Must(Relabelling{.setup = setup, .plan = {}, .reward = TravelReward()}.Run(all, 50, 3, table,
                                                                             rng));
  EXPECT_THAT(Numbers(table.paid().narrow(0, 0, 7)), ElementsAre(0, 1, 2, 3, 4, 5, 6));
}

TEST(EpisodeFiles, RefuseArraysThatDoNotFitTheEnvironment) {
  const TempFolder folder;
  const EnvSpec spec = LineSpec();
  Must(
      WriteSegment(folder / "s.npz", spec, {{CountingEpisode(1, 2, true), CountingEpisode(7, 3)}}));
  const std::string bytes = Contents(folder / "s.npz");
  const std::vector<Episode> read = Must(ParseEpisodes(bytes, spec));
  EXPECT_TRUE(read.size() == 2 && read[0].terminated && !read[1].terminated);
  EXPECT_THAT(read[1].paid, ElementsAre(7, 8, 9));
  EnvSpec wider = spec;
  wider.features.emplace_back("more");
  EXPECT_TRUE(IsBadInput(ParseEpisodes(bytes, wider).status(), "features is missing or too short"));
  EXPECT_TRUE(IsBadInput(ParseEpisodes(bytes.substr(0, 200), spec).status(), "damaged"));
}

TEST(TailWeights, FavourTheCmpThatFallsIntoTheTail) {
  World world(kSmallSlope);
  const roam::Setup setup{.config = world.config, .spec = world.spec, .compute = {}};
  Batch batch{.plan = world.Plan(), .steps = {}};
  batch.plan.cmps = {0, 0, 0, 1};
  batch.tail = {{.trajectory = 15}};
  TailWeights weights(setup);
  for (int epoch = 0; epoch < 100; ++epoch) weights.Learn(batch);
  EXPECT_NEAR(weights[0], 0.2, 1e-3);
  EXPECT_NEAR(weights[1], 0.2 + 0.8 * 4, 1e-3);
}

TEST(GrowingIndex, FindsNearlyAllNeighboursHoweverThePointsCame) {
  constexpr int kDim = 6;
  constexpr int kCount = 9000;
  constexpr int kNearest = 12;
  const auto values = Download<Floats>(UniformTensor({kCount, kDim}, 1000, 1001));
  const Points points = {.values = values, .dim = kDim};
  const Points queries = {.values = Rows(values, kDim, 4000, 300), .dim = kDim};
  ThreadPool one(1);
  ThreadPool three(3);
  GrowingIndex at_once(kDim);
  at_once.Add(values);
  GrowingIndex piecemeal(kDim);
  for (int first = 0; first < kCount; first += 450) {
    piecemeal.Add(Rows(values, kDim, first, 450));
    Must(piecemeal.Distances(queries, kNearest, three));
  }
  const Floats found = Must(at_once.Distances(queries, kNearest, one));
  EXPECT_EQ(Must(piecemeal.Distances(queries, kNearest, three)), found);

  int64_t recalled = 0;
  for (int64_t q = 0; q < queries.count(); ++q) {
    std::vector<double> squares(kCount);
    for (int i = 0; i < kCount; ++i) squares[i] = SquaredDistance(queries[q], points[i]);
    std::ranges::nth_element(squares, squares.begin() + kNearest - 1);
    const double radius = std::sqrt(squares[kNearest - 1]) + 1e-6;
    recalled +=
        std::ranges::count_if(Rows(found, kNearest, q), [&](float d) { return d <= radius; });
  }
  EXPECT_GT(recalled, 0.95 * kNearest * 300);
}

}  // namespace
}  // namespace roam
