#include <vector>

#include <faiss/utils/distances.h>

#include "core/base/status.h"
#include "core/nn/compute/threading.h"
#include "learner/entropy/neighbours/backends.h"
#include "learner/entropy/neighbours/selection.h"

namespace roam {
namespace {

constexpr int64_t kQueriesPerCall = 256;
// Beyond the query itself and its k neighbours: room to prove that none was missed.
constexpr int kSpareCandidates = 2;

// FAISS expands |x - y|^2 in float32, so its error grows with |x| and |y|. Centring shrinks those.
struct CentredPoints {
  Floats values;
  std::vector<float> squared_norms;

  explicit CentredPoints(Points points)
      : values(points.values.size()), squared_norms(points.count()) {
    std::vector<double> sums(points.dim);
    for (int64_t i = 0; i < points.count(); ++i) {
      for (int axis = 0; axis < points.dim; ++axis) sums[axis] += points[i][axis];
    }
    for (int64_t i = 0; i < points.count(); ++i) {
      double squared_norm = 0;
      for (int axis = 0; axis < points.dim; ++axis) {
        float& value = values[i * points.dim + axis];
        value =
            static_cast<float>(points[i][axis] - sums[axis] / static_cast<double>(points.count()));
        squared_norm += double{value} * value;
      }
      squared_norms[i] = static_cast<float>(squared_norm);
    }
  }
};

// The most by which FAISS can overstate the squared distance to a point within `radius`.
double RoundingBound(int dim, double squared_norm, double radius) {
  const double norms = 2 * std::sqrt(squared_norm) + radius;
  if (norms * norms > std::numeric_limits<float>::max() / 2) return HUGE_VAL;
  return (dim + 8) * (0x1p-24 * norms * norms + std::numeric_limits<float>::min());
}

// FAISS only proposes candidates. They are measured again exactly, and a query whose answer the
// rounding leaves in doubt is compared with every point.
class FaissSearch final : public NeighbourSearch {
  absl::StatusOr<Neighbours> Search(Points points, int k, ThreadPool& pool) const override {
    const CentredPoints centred(points);
    const int64_t count = points.count();
    const int64_t wanted = std::min<int64_t>(count, int64_t{k} + 1 + kSpareCandidates);
    Neighbours result(count, k);
    ROAM_RETURN_IF_ERROR(pool.ForEach(CeilDiv(count, kQueriesPerCall), [&](int64_t task) {
      ComputeOnThisThreadOnly();
      const int64_t first = task * kQueriesPerCall;
      const int64_t queries = std::min(kQueriesPerCall, count - first);
      std::vector<float> estimates(queries * wanted);
      std::vector<int64_t> candidates(queries * wanted);
      faiss::knn_L2sqr(&centred.values[first * points.dim], centred.values.data(), points.dim,
                       queries, count, wanted, estimates.data(), candidates.data(),
                       centred.squared_norms.data());

      Selection selection(k);
      for (int64_t row = 0; row < queries; ++row) {
        const auto query = static_cast<int32_t>(first + row);
        const auto offer = [&](int64_t id) {
          selection.Offer(SquaredDistance(points[query], points[id]), static_cast<int32_t>(id));
        };
        // FAISS answers -1 where squares overflow.
        if (Rows(candidates, wanted, row).back() >= 0) {
          selection.Start(query);
          std::ranges::for_each(Rows(candidates, wanted, row), offer);
          const double radius = selection.Finish(result);
          const double rounding = RoundingBound(points.dim, centred.squared_norms[query], radius);
          if (Rows(estimates, wanted, row).back() - rounding > radius * radius) continue;
        }
        selection.Start(query);
        for (int64_t id = 0; id < count; ++id) offer(id);
        selection.Finish(result);
      }
      ReportDone(queries, points);
      return absl::OkStatus();
    }));
    return result;
  }
};

}  // namespace

std::unique_ptr<NeighbourSearch> MakeFaissSearch() { return std::make_unique<FaissSearch>(); }

}  // namespace roam
