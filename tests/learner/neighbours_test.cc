// The conformance suite of the neighbour seam.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/base/random.h"
#include "learner/entropy/neighbours/backends.h"
#include "tests/support/matchers.h"

namespace roam {
namespace {

struct SearchCase {
  std::string name;
  std::function<std::unique_ptr<NeighbourSearch>()> make;
};

using Coordinate = std::function<double(int point, Rng& rng)>;

std::vector<float> Cloud(int count, int dim, const Coordinate& coordinate) {
  Rng rng(7);
  std::vector<float> values(int64_t{count} * dim);
  for (int i = 0; i < std::ssize(values); ++i)
    values[i] = static_cast<float>(coordinate(i / dim, rng));
  return values;
}

double Gaussian(int /*point*/, Rng& rng) { return rng.Normal(); }

// Rounded normal steps, clipped to a box: a heap in a corner, and points along the walls.
std::vector<float> StuckInACorner(int count, int dim, Rng& rng) {
  const double corner = std::array{-1.0, 0.0, 1.0, 300.0}[rng.Bits() % 4];
  const double inwards = rng.Bits() % 2 == 0 ? 0.01 : -0.01;
  const double push = rng.Uniform(0, 6);
  std::vector<float> values(int64_t{count} * dim);
  for (float& value : values)
    value =
        static_cast<float>(corner + inwards * std::max(0.0, std::round(4 * rng.Normal() - push)));
  return values;
}

std::vector<float> AlongWalls(int count, int dim, Rng& rng) {
  std::vector<float> values(int64_t{count} * dim);
  for (float& value : values) value = static_cast<float>(std::clamp(4 * rng.Normal(), -1.0, 1.0));
  return values;
}

std::vector<float> OnALattice(int count, int dim, Rng& rng) {
  const uint64_t side = 1 + rng.Bits() % 4;
  std::vector<float> values(int64_t{count} * dim);
  for (float& value : values) value = 0.3F * static_cast<float>(rng.Bits() % side) - 2;
  return values;
}

std::vector<float> OnUnequalAxes(int count, int dim, Rng& rng) {
  std::vector<double> scales(dim);
  for (double& scale : scales) scale = std::pow(10, rng.Uniform(-12, 12));
  std::vector<float> values = (rng.Bits() % 2 == 0 ? AlongWalls : StuckInACorner)(count, dim, rng);
  for (size_t i = 0; i < values.size(); ++i) values[i] *= static_cast<float>(scales[i % dim]);
  return values;
}

class SearchConformance : public testing::TestWithParam<SearchCase> {
 protected:
  // Checks every `stride`-th point against a sort of all the others.
  void ExpectExact(const std::vector<float>& values, int dim, int k, int stride = 1) {
    const Points points{.values = values, .dim = dim};
    Neighbours found = Must(search_->Find(points, k, pool_));
    for (int32_t i = 0; i < points.count(); i += stride) {
      std::vector<std::pair<double, int32_t>> others;
      for (int32_t j = 0; j < points.count(); ++j) {
        double squared = 0;
        for (int axis = 0; axis < dim; ++axis) {
          squared += std::pow(double{values[i * dim + axis]} - values[j * dim + axis], 2);
        }
        if (j != i) others.emplace_back(squared, j);
      }
      std::partial_sort(others.begin(), others.begin() + k, others.end());
      std::vector<int32_t> expected = {i};
      for (int rank = 0; rank < k - 1; ++rank) expected.push_back(others[rank].second);

      const std::span<int32_t> ids = Rows(found.ids, k, i);
      std::ranges::sort(expected.begin() + 1, expected.end());
      std::ranges::sort(ids.subspan(1));
      ASSERT_THAT(ids, testing::ElementsAreArray(expected)) << "point " << i;
      ASSERT_DOUBLE_EQ(found.radii[i], std::sqrt(others[k - 1].first)) << "point " << i;
    }
  }

  std::unique_ptr<NeighbourSearch> search_ = GetParam().make();
  ThreadPool pool_{2};
};

TEST_P(SearchConformance, MatchesBruteForceInAnyDimension) {
  for (const int dim : {1, 2, 7, 24}) ExpectExact(Cloud(300, dim, Gaussian), dim, 4);
  ExpectExact(Cloud(5000, 2, Gaussian), 2, 30, /*stride=*/41);
}

TEST_P(SearchConformance, TakesAnyK) {
  for (const int k : {1, 2, 50, 97, 98, 99}) ExpectExact(Cloud(100, 2, Gaussian), 2, k);
  ExpectExact({1, 2}, 1, 1);
  ExpectExact(Cloud(2200, 2, Gaussian), 2, 2100, /*stride=*/301);  // Beyond FAISS's limit on a GPU.
}

TEST_P(SearchConformance, GivesTiesAndDuplicatesToTheLowerIndex) {
  const auto lattice = [](int /*point*/, Rng& rng) { return static_cast<double>(rng.Bits() % 6); };
  for (const int k : {1, 3, 8, 20}) ExpectExact(Cloud(300, 2, lattice), 2, k);
  // Here the order of summation decides which distances tie.
  ExpectExact(Cloud(300, 9, [&](int point, Rng& rng) { return 0.1 * lattice(point, rng); }), 9, 8);
  ExpectExact(
      Cloud(300, 2, [](int point, Rng& rng) { return point % 3 == 0 ? rng.Normal() : 0.25; }), 2,
      5);
  ExpectExact(Cloud(50, 3, [](int point, Rng&) { return point % 2 == 0 ? 0.0 : -0.0; }), 3, 4);
}

TEST_P(SearchConformance, MatchesBruteForceOnDegenerateClouds) {
  uint64_t seed = 0;
  for (const auto make : {StuckInACorner, AlongWalls, OnALattice, OnUnequalAxes}) {
    for (const int k : {1, 4, 19, 20, 21, 50}) {  // The tree's leaves hold 20 points.
      for (const int dim : {1, 2, 2, 2, 3, 9}) {
        Rng rng(++seed);
        SCOPED_TRACE(absl::StrCat("seed ", seed));
        const int count = k + 1 + static_cast<int>(rng.Bits() % 200);
        ExpectExact(make(count, dim, rng), dim, k, /*stride=*/3);
      }
    }
  }
}

TEST_P(SearchConformance, StaysExactFarFromTheOrigin) {
  ExpectExact(Cloud(300, 2, [](int, Rng& rng) { return 1000 + 0.01 * rng.Normal(); }), 2, 5);
  // No centring can bring both of these clusters to the origin.
  ExpectExact(
      Cloud(300, 4, [](int point, Rng& rng) { return point % 2 * 1e4 + 0.01 * rng.Normal(); }), 4,
      5);
}

TEST_P(SearchConformance, StaysExactWhereFloat32SquaresOverflowOrVanish) {
  for (const double scale : {1e30, 1e-30}) {
    ExpectExact(Cloud(100, 3, [&](int, Rng& rng) { return scale * rng.Normal(); }), 3, 4);
  }
  // Only the two outermost squares overflow, and one of them is the neighbour of point 0.
  std::vector<float> line = {1e19F, 1.9e19F, -1.9e19F};
  for (int i = 0; i < 30; ++i) line.push_back(static_cast<float>(i) * -3e16F);
  ExpectExact(line, 1, 1);
}

TEST_P(SearchConformance, DoesNotDependOnTheThreadCount) {
  const std::vector<float> values = Cloud(3000, 3, Gaussian);
  ThreadPool one_thread(1);
  EXPECT_TRUE(Must(search_->Find({values, 3}, 9, pool_)).ids ==
              Must(search_->Find({values, 3}, 9, one_thread)).ids);
}

TEST_P(SearchConformance, RefusesBadInput) {
  const std::vector<float> values = {0, 1, 2, NAN};
  EXPECT_TRUE(IsBadInput(search_->Find({values, 3}, 1, pool_), "not whole points"));
  EXPECT_TRUE(IsBadInput(search_->Find({values, 2}, 2, pool_), "fewer than the 2 points"));
  EXPECT_TRUE(IsBadInput(search_->Find({values, 2}, 0, pool_), "k is 0"));
  EXPECT_TRUE(IsBadInput(search_->Find({values, 2}, 1, pool_), "point 1 is not finite"));
}

std::vector<SearchCase> Cases() {
  std::vector<SearchCase> cases = {
      {"KdTree", MakeKdTreeSearch},
      {"Faiss", MakeFaissSearch},
      {"Tiled", [] { return SearchOnDevice(MakeTiledSearch(), Device()); }}};
  if (const Device gpu = Must(ChooseDevice("auto")); gpu.cuda()) {
    cases.push_back({"TiledOnGpu", [gpu] { return SearchOnDevice(MakeTiledSearch(), gpu); }});
    if constexpr (kHasFaissGpu) {
      cases.push_back({"FaissGpu", [gpu] { return SearchOnDevice(MakeFaissGpuSearch(), gpu); }});
    }
  }
  return cases;
}

INSTANTIATE_TEST_SUITE_P(All, SearchConformance, testing::ValuesIn(Cases()), ByName());

TEST(NeighbourSearch, ReportsItsProgressInSharesThatAddUpToOne) {
  ThreadPool pool(1);
  const std::vector<float> values =
      Cloud(4000, 2, [](int point, Rng& rng) { return point < 500 ? 0 : rng.Normal(); });
  for (const auto make : {MakeKdTreeSearch, MakeFaissSearch}) {
    std::vector<double> shares;
    const auto search = make();
    search->Watch([&](double share) { shares.push_back(share); });
    Must(search->Find({values, 2}, 4, pool));
    EXPECT_GT(shares.size(), 3);
    EXPECT_NEAR(std::reduce(shares.begin(), shares.end()), 1, 1e-12);
  }
}

TEST(ChooseBackend, TakesTheTreeInFewDimensions) {
  EXPECT_EQ(ChooseBackend(2000, 2), NeighbourBackend::kKdTree);
  EXPECT_EQ(ChooseBackend(10'000, 7), NeighbourBackend::kKdTree);
  EXPECT_EQ(ChooseBackend(10'000, 24), NeighbourBackend::kFaiss);
}

TEST(ChooseTensorBackend, TakesFaissGpuForLargeGroupsIfTheBuildHasIt) {
  EXPECT_EQ(ChooseTensorBackend(2000, 2, true), NeighbourBackend::kTiled);
  EXPECT_EQ(ChooseTensorBackend(24'000, 2, true), NeighbourBackend::kTiled);
  EXPECT_EQ(ChooseTensorBackend(10'000, 24, true), NeighbourBackend::kFaiss);
  EXPECT_EQ(ChooseTensorBackend(10'000, 24, false), NeighbourBackend::kTiled);
  EXPECT_EQ(ChooseTensorBackend(1'000'000, 2, true), NeighbourBackend::kKdTree);
}

}  // namespace
}  // namespace roam
