#include <array>
#include <numeric>
#include <utility>
#include <vector>

#include <nanoflann.hpp>

#include "core/base/status.h"
#include "learner/entropy/neighbours/backends.h"
#include "learner/entropy/neighbours/selection.h"

namespace roam {
namespace {

constexpr int kLeafSize = 20;
constexpr int64_t kQueriesPerTask = 1024;
// Covers the rounding of the tree's running distance to a cell, and of the triangle inequality.
constexpr double kSlack = 1 + 1e-9;

// NOLINTBEGIN(readability-identifier-naming): nanoflann dictates these names.
template <int kDim>
struct Cloud {
  std::vector<double> values;
  int dynamic_dim;

  int dim() const { return kDim > 0 ? kDim : dynamic_dim; }
  const double* point(size_t index) const { return &values[index * dim()]; }
  size_t kdtree_get_point_count() const { return values.size() / dim(); }
  double kdtree_get_pt(size_t index, size_t axis) const { return point(index)[axis]; }
  template <typename Box>
  bool kdtree_get_bbox(Box& /*box*/) const {
    return false;
  }
};

// Adds up in the same order as SquaredDistance().
template <int kDim>
struct Metric {
  using ElementType = double;
  using DistanceType = double;
  const Cloud<kDim>& cloud;

  explicit Metric(const Cloud<kDim>& cloud) : cloud(cloud) {}
  double evalMetric(const double* query, size_t index, size_t /*dim*/) const {
    const double* point = cloud.point(index);
    double sum = 0;
#pragma GCC unroll 8
    for (int axis = 0; axis < cloud.dim(); ++axis)
      sum += accum_dist(query[axis], point[axis], axis);
    return sum;
  }
  static double accum_dist(double a, double b, size_t /*axis*/) { return (a - b) * (a - b); }
};

struct ResultSet {
  Selection& selection;
  const std::vector<uint32_t>& ids;

  bool addPoint(double squared_distance, uint32_t position) {
    selection.Offer(squared_distance, static_cast<int32_t>(ids[position]));
    return true;
  }
  // nanoflann passes only what is strictly nearer, and ties must get through.
  double worstDist() const {
    return selection.squared_bound() * kSlack + std::numeric_limits<double>::min();
  }
  static bool full() { return true; }
  static void sort() {}
};
// NOLINTEND(readability-identifier-naming)

// nanoflann 1.6 cannot split a cell of no extent, and may recurse for ever if it tries. So all the
// copies of a point must fit in one leaf.
size_t LeafSize(Points points, int k) {
  if (k < kLeafSize) return kLeafSize;
  std::vector<int> copies(points.count());
  for (const int32_t first : FirstCopies(points)) ++copies[first];
  return std::max(kLeafSize, std::ranges::max(copies));
}

template <int kDim>
absl::StatusOr<Neighbours> SearchTree(Points points, int k, ThreadPool& pool,
                                      const std::function<void(int64_t queries)>& on_done) {
  Cloud<kDim> cloud{.values = {points.values.begin(), points.values.end()},
                    .dynamic_dim = points.dim};
  nanoflann::KDTreeSingleIndexAdaptor<Metric<kDim>, Cloud<kDim>, kDim> tree(points.dim, cloud,
                                                                            {LeafSize(points, k)});
  // Stored leaf by leaf, the points of one query lie together in memory.
  const std::vector<uint32_t> ids = tree.vAcc_;
  std::iota(tree.vAcc_.begin(), tree.vAcc_.end(), 0);
  for (int64_t i = 0; i < points.count(); ++i) {
    std::ranges::copy(points[ids[i]], Rows(cloud.values, points.dim, i).begin());
  }

  // A ball's count varies by about sqrt(k); this leaves room for three times that.
  const double usual_growth = std::pow(1 + 3 / std::sqrt(k), 1.0 / points.dim);
  Neighbours result(points.count(), k);
  ROAM_RETURN_IF_ERROR(pool.ForEach(CeilDiv(points.count(), kQueriesPerTask), [&](int64_t task) {
    Selection selection(k);
    ResultSet found{.selection = selection, .ids = ids};
    const auto search_within = [&](int64_t i, double reach) {
      selection.Start(static_cast<int32_t>(ids[i]), reach * reach * kSlack);
      tree.findNeighbors(found, cloud.point(i));
      return selection.has_enough();
    };
    const int64_t first = task * kQueriesPerTask;
    search_within(first, std::numeric_limits<double>::infinity());
    double radius = selection.Finish(result);
    const int64_t end = std::min(points.count(), first + kQueriesPerTask);
    for (int64_t i = first + 1; i < end; ++i) {
      // The last query is close by. A ball a little larger than its own usually holds k points, and
      // one that contains its own surely does.
      const double sure = radius + std::sqrt(tree.distance_.evalMetric(cloud.point(i), i - 1, 0));
      if (!search_within(i, std::min(sure, usual_growth * radius))) search_within(i, sure);
      radius = selection.Finish(result);
    }
    on_done(end - first);
    return absl::OkStatus();
  }));
  return result;
}

class KdTreeSearch final : public NeighbourSearch {
  absl::StatusOr<Neighbours> Search(Points points, int k, ThreadPool& pool) const override {
    // A dimension known at compile time unrolls the distance, and spares an allocation a query.
    constexpr std::array kByDim = {SearchTree<-1>, SearchTree<1>, SearchTree<2>,
                                   SearchTree<3>,  SearchTree<4>, SearchTree<5>,
                                   SearchTree<6>,  SearchTree<7>, SearchTree<8>};
    const auto search = kByDim[points.dim < std::ssize(kByDim) ? points.dim : 0];
    const auto on_done = [&](int64_t queries) { ReportDone(queries, points); };
    return Catching("nanoflann", [&] { return search(points, k, pool, on_done); });
  }
};

}  // namespace

std::unique_ptr<NeighbourSearch> MakeKdTreeSearch() { return std::make_unique<KdTreeSearch>(); }

}  // namespace roam
