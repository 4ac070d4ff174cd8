#include <cmath>
#include <numbers>
#include <numeric>

#include <nlohmann/json.hpp>

#include "core/base/json.h"
#include "learner/entropy/density.h"
#include "learner/entropy/neighbours/backends.h"
#include "learner/entropy/risk.h"
#include "learner/entropy/visitation.h"
#include "learner/entropy/weighted_entropy.h"
#include "tests/support/fixtures.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"

namespace roam {
namespace {

GroupDensity EstimatorOf(const std::vector<float>& particles, int dim, int k,
                         double min_radius = 1e-8) {
  ThreadPool pool(2);
  const Points points{.values = particles, .dim = dim};
  return GroupDensity::ByNeighbours(
      points, Must(MakeSearch(NeighbourBackend::kAuto, points.count(), dim)->Find(points, k, pool)),
      min_radius);
}

struct Weighted {
  double entropy;
  double kl;
  std::vector<double> gradient;
};

// With the CPU's kernel, which it holds to plain tensors.
Weighted Weigh(const GroupDensity& group, const std::vector<double>& log_ratios, int horizon) {
  ThreadPool pool(1);
  const Tensor ratios = Upload(log_ratios, {1, std::ssize(log_ratios) / horizon, horizon});
  const auto weigh = [&](bool kernels) -> Weighted {
    const WeightedEntropy estimator({group}, {.pool = &pool, .kernels = kernels});
    const WeightedEntropy::Estimate estimate = Must(estimator.At(ratios));
    return {.entropy = estimate.entropies.item<double>(),
            .kl = estimate.kls.item<double>(),
            .gradient = Numbers(Must(estimator.Gradient(ratios, {0})))};
  };
  Weighted result = weigh(true);
  const Weighted plain = weigh(false);
  EXPECT_THAT(result.entropy, testing::NanSensitiveDoubleNear(plain.entropy, 1e-10));
  EXPECT_THAT(result.kl, testing::NanSensitiveDoubleNear(plain.kl, 1e-10));
  if (std::isfinite(plain.kl)) {
    EXPECT_THAT(result.gradient, Pointwise(DoubleNear(1e-10), plain.gradient));
  }
  return result;
}

template <typename T>
std::vector<T> Flatten(const Json& matrix) {
  std::vector<T> values;
  for (const Json& row : matrix) values.insert(values.end(), row.begin(), row.end());
  return values;
}

std::vector<float> Sample(int size, const std::function<double(Rng&)>& draw) {
  Rng rng(5);
  std::vector<float> values(size);
  for (float& value : values) value = static_cast<float>(draw(rng));
  return values;
}

TEST(Estimator, AgreesWithTheAuthorsValuesAndGradients) {
  const Json cases = Json::parse(Contents(SourcePath("tests/data/estimator_cases.json")));
  ASSERT_EQ(cases.size(), 3);
  for (const Json& reference : cases) {
    SCOPED_TRACE(reference["name"].dump());
    std::vector<double> entropies;
    for (const Json& group : reference["groups"]) {
      const GroupDensity estimator =
          EstimatorOf(Flatten<float>(group["particles"]), reference["dim"], reference["k"]);
      const std::vector<double> log_ratios = Flatten<double>(group["log_ratios"]);
      const Weighted estimate = Weigh(estimator, log_ratios, reference["horizon"]);

      EXPECT_NEAR(estimator.Entropy(), group["entropy"], 1e-10);
      EXPECT_NEAR(estimate.entropy, group["weighted_entropy"], 1e-10);
      EXPECT_NEAR(estimate.kl, group["kl"], 1e-10);
      EXPECT_THAT(estimate.gradient,
                  Pointwise(DoubleNear(1e-9), Flatten<double>(group["gradient"])));
      entropies.push_back(estimate.entropy);
    }
    const Tail tail = LowerTail(entropies, reference["alpha"]);
    EXPECT_EQ(tail.groups, reference["tail"].get<std::vector<int>>());
    EXPECT_NEAR(tail.var, reference["var"], 1e-10);
    EXPECT_NEAR(tail.cvar, reference["cvar"], 1e-10);
  }
}

TEST(Estimator, ComesCloseToTheEntropyOfGaussiansAndBoxes) {
  for (const int dim : {1, 2, 3}) {
    const auto gaussian = Sample(40'000 * dim, [](Rng& rng) { return 5 + 0.3 * rng.Normal(); });
    EXPECT_NEAR(EstimatorOf(gaussian, dim, 4).Entropy(),
                dim / 2.0 * std::log(2 * std::numbers::pi * std::numbers::e * 0.09), 0.03);
    const auto box = Sample(40'000 * dim, [](Rng& rng) { return rng.Uniform(-1, 2); });
    EXPECT_NEAR(EstimatorOf(box, dim, 4).Entropy(), dim * std::log(3), 0.05);
  }
}

TEST(Estimator, ReweightingOneGaussianGivesTheEntropyAndKlOfAnother) {
  constexpr double kDeviation = 0.7;
  const auto particles = Sample(40'000, [](Rng& rng) { return rng.Normal(); });
  std::vector<double> log_ratios(particles.begin(), particles.end());
  for (double& x : log_ratios) x = x * x / 2 * (1 - 1 / (kDeviation * kDeviation));
  const Weighted estimate = Weigh(EstimatorOf(particles, 1, 10), log_ratios, 1);
  EXPECT_NEAR(estimate.entropy,
              std::log(kDeviation * std::sqrt(2 * std::numbers::pi * std::numbers::e)), 0.02);
  EXPECT_NEAR(estimate.kl, std::log(kDeviation) + 0.5 / (kDeviation * kDeviation) - 0.5, 0.02);
}

TEST(Estimator, KnowsTheVolumeOfBallsInManyDimensions) {
  EXPECT_NEAR(LogUnitBall(3), std::log(4 * std::numbers::pi / 3), 1e-12);
  EXPECT_NEAR(LogUnitBall(200), 100 * std::log(std::numbers::pi) - 363.7393755555635,
              1e-9);  // ln 100!
}

TEST(Estimator, GivesAHeapALargerKWhateverTheFloor) {
  // The heap has k = 3 and reaches to 1. The others have k = 2 and radii of 1, 3 and 6.
  const double digamma_2 = 1 - std::numbers::egamma;
  const double expected = std::log(6 * 2) + (std::log(3) + std::log(6)) / 6 - digamma_2 - 0.5 / 2;
  for (const double min_radius : {1e-30, 1e-8, 0.5}) {
    const GroupDensity estimator = EstimatorOf({0, 1, 0, 3, 0, 7}, 1, 2, min_radius);
    EXPECT_EQ(estimator.coincident, 3);
    EXPECT_NEAR(estimator.Entropy(), expected, 1e-12);
  }
  EXPECT_NEAR(EstimatorOf({1e-12F, 1, 0, 3, -1e-12F, 7}, 1, 2).Entropy(), expected, 1e-9);
}

TEST(Estimator, ScoresAHeapBelowTheCloudAroundItAndNoBetterForLyingApart) {
  const auto with_heap = [](int copies, float place) {
    auto particles = Sample(2 * 2000, [](Rng& rng) { return rng.Uniform(0, 1); });
    std::fill_n(particles.begin(), 2 * copies, place);
    return EstimatorOf(particles, 2, 30).Entropy();
  };
  const double even = with_heap(0, 0);
  // Each of 160 copies is about ln 160 nats less surprising than the others.
  EXPECT_NEAR(with_heap(160, 0.5F), even + 0.08 * -std::log(160), 0.25);
  EXPECT_LT(with_heap(160, 1000), even);
  // Half as many points cover the square, and the heap has 1000 in a ball that holds 30 of those.
  EXPECT_NEAR(with_heap(1000, 1000), even + std::log(2) - 0.5 * std::log(1000.0 / 30), 0.1);
  EXPECT_LT(with_heap(2000, 0.5F), with_heap(1999, 0.5F));
}

TEST(Estimator, GivesALatticeItsShannonEntropyPlusTheLogOfItsSpacing) {
  const auto lattice =
      Sample(8000, [](Rng& rng) { return 0.25 * static_cast<double>(rng.Bits() % 8); });
  const GroupDensity estimator = EstimatorOf(lattice, 1, 4);
  EXPECT_EQ(estimator.coincident, 8000);
  EXPECT_NEAR(estimator.Entropy(), std::log(8) + std::log(2 * 0.25), 0.01);
}

TEST(Estimator, BlamesEveryMemberOfAHeapAlike) {
  auto particles = Sample(100, [](Rng& rng) { return rng.Uniform(5, 6); });
  std::fill_n(particles.begin(), 30, 0.0F);
  const GroupDensity estimator = EstimatorOf(particles, 1, 4);
  const std::vector<double> unchanged(100);
  EXPECT_NEAR(Weigh(estimator, unchanged, 1).entropy, estimator.Entropy(), 1e-12);
  const std::vector<double> gradient = Weigh(estimator, unchanged, 1).gradient;
  EXPECT_LT(gradient[0], 0);
  EXPECT_THAT(std::span(gradient).first(30), Each(DoubleNear(gradient[0], 1e-12)));
}

TEST(Estimator, StaysFiniteWhereWeightsUnderflowAndPassesNanOn) {
  const GroupDensity estimator = EstimatorOf({0, 1, 10, 11}, 1, 2);
  std::vector<double> log_ratios = {0, 0, -5000, 0};
  EXPECT_NEAR(Weigh(estimator, log_ratios, 2).kl, 2500 - std::log(2), 1e-9);
  const std::vector<double> gradient = Weigh(estimator, log_ratios, 2).gradient;
  EXPECT_THAT(gradient, Each(DoubleNear(0, 1)));
  log_ratios[1] = NAN;
  EXPECT_TRUE(std::isnan(Weigh(estimator, log_ratios, 2).kl));
}

TEST(Risk, TheTailIsTheExactCeiling) {
  EXPECT_EQ(TailSize(0.07, 100), 7);
  EXPECT_EQ(TailSize(0.071, 100), 8);
  EXPECT_EQ(TailSize(1e-9, 100), 1);
  EXPECT_EQ(TailSize(1, 100), 100);
  EXPECT_THAT(LowerTail({{2.0, 1.0, 3.0, 1.0}}, 0.75).groups, ElementsAre(1, 3, 0));
}

TEST(Visitation, BinsAreClosedOnTheLeftAndEpisodesCountSeparately) {
  const EnvSpec spec = World("extends: mountain-car").spec;
  Trajectories batch(spec, 2, 2);
  batch.features = {0.45F, 0, 9, 0, -9, -9, 0.4499F, 0};
  Visitation visitation(spec.heatmap.value_or(HeatmapSpec()));
  visitation.Add(batch);
  EXPECT_EQ(visitation.Share(11, 5), 0.5);
  EXPECT_EQ(visitation.Share(10, 5), 0.25);
  EXPECT_EQ(visitation.Share(0, 0), 0.25);
  EXPECT_DOUBLE_EQ(visitation.MeanEntropy(), std::log(2) / 2);
  EXPECT_DOUBLE_EQ(visitation.PooledEntropy(), 1.5 * std::log(2));
}

TEST(CountEstimator, WeighsEachStateByItsParticles) {
  // Two trajectories of two steps, in the states a b and a c, then two first states, both c.
  const std::vector<float> particles = {0, 0, 0, 1, -0.0F, 0, 1, 0, 1, 0, 1, 0};
  const auto shannon = [](const std::vector<double>& masses) {
    const double total = std::reduce(masses.begin(), masses.end());
    double entropy = 0;
    for (const double mass : masses) entropy -= mass / total * std::log(mass / total);
    return entropy;
  };
  const std::vector<double> ratios = {std::log(2), std::log(3), 0, std::log(5)};

  const auto plain = GroupDensity::ByCounts({.values = std::span(particles).first(8), .dim = 2});
  EXPECT_NEAR(plain.Entropy(), shannon({2, 1, 1}), 1e-12);
  EXPECT_NEAR(Weigh(plain, ratios, 2).entropy, shannon({2 + 1, 6, 5}), 1e-12);
  EXPECT_NEAR(Weigh(plain, ratios, 2).kl,
              0.5 * std::log(0.5 * 14 / 3) + 0.25 * std::log(0.25 * 14 / 6) +
                  0.25 * std::log(0.25 * 14 / 5),
              1e-12);

  const auto with_starts = GroupDensity::ByCounts({.values = particles, .dim = 2});
  EXPECT_NEAR(with_starts.Entropy(), shannon({2, 1, 3}), 1e-12);
  EXPECT_NEAR(Weigh(with_starts, ratios, 2).entropy, shannon({2 + 1, 6, 5 + 2}), 1e-12);

  const std::vector<double> gradient = Weigh(with_starts, ratios, 2).gradient;
  for (size_t t = 0; t < ratios.size(); ++t) {
    std::vector<double> shifted = ratios;
    shifted[t] += 1e-7;
    EXPECT_NEAR(
        gradient[t],
        (Weigh(with_starts, shifted, 2).entropy - Weigh(with_starts, ratios, 2).entropy) / 1e-7,
        1e-6);
  }
  EXPECT_TRUE(std::isfinite(Weigh(plain, {-5000.0, 0, 0, 0}, 2).kl));
}

}  // namespace
}  // namespace roam
