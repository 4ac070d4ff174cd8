#include "learner/entropy/neighbours/tensor_search.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include <ATen/ops/cat.h>
#include <ATen/ops/ones_like.h>

#include "core/base/status.h"
#include "core/nn/compute/tensor.h"
#include "core/nn/compute/threading.h"
#include "learner/entropy/neighbours/exact_neighbours.h"

namespace roam {
namespace {

// One product gives the distances: (x, |x|^2, 1) . (-2y, 1, |y|^2).
Candidates ProposeByProduct(const at::Tensor& queries, const at::Tensor& points, int64_t wanted) {
  const at::Tensor query_norms = queries.square().sum(-1, /*keepdim=*/true);
  const at::Tensor point_norms = points.square().sum(-1, /*keepdim=*/true);
  const at::Tensor left = at::cat({queries, query_norms, at::ones_like(query_norms)}, -1);
  const at::Tensor right = at::cat({points.mul(-2), at::ones_like(point_norms), point_norms}, -1);
  auto [estimates, ids] = left.bmm(right.transpose(1, 2))
                              .to(at::kFloat)
                              .topk(wanted, -1, /*largest=*/false, /*sorted=*/false);
  return {.ids = std::move(ids), .estimates = std::move(estimates)};
}

class TiledSearch final : public TensorSearch {
 public:
  TensorNeighbours Find(const at::Tensor& points, int k, const ChunkLimit& limit) override {
    // Twice float64's roundoff, because the norms are rounded before the product sums them.
    return ExactNeighbours(
        points, k,
        {.propose = ProposeByProduct, .unit_roundoff = 0x1p-52, .holds_all_distances = true},
        limit);
  }
};

class DeviceSearch final : public NeighbourSearch {
 public:
  DeviceSearch(std::unique_ptr<TensorSearch> search, Device device)
      : search_(std::move(search)), device_(device) {}

  absl::Status FindInGroups(Points points, int64_t groups, int k, ThreadPool& pool,
                            const GroupUse& use) const override {
    ROAM_RETURN_IF_ERROR(CheckSearchable(points, k));
    ROAM_ASSIGN_OR_RETURN(const Neighbours all, SearchGroups(points, groups, k));
    const int64_t count = points.count() / groups;
    return pool.ForEach(groups, [&](int64_t group) {
      Neighbours own(count, k);
      std::ranges::copy(Rows(all.radii, count, group), own.radii.begin());
      std::ranges::transform(Rows(all.ids, count * k, group), own.ids.begin(),
                             [&](int32_t id) { return static_cast<int32_t>(id - group * count); });
      use(group, points.Group(group, groups), std::move(own));
      return absl::OkStatus();
    });
  }

 private:
  absl::StatusOr<Neighbours> Search(Points points, int k, ThreadPool& /*pool*/) const override {
    return SearchGroups(points, 1, k);
  }

  absl::StatusOr<Neighbours> SearchGroups(Points points, int64_t groups, int k) const {
    return Catching("LibTorch", [&]() -> absl::StatusOr<Neighbours> {
      const std::scoped_lock lock(mutex_);
      ComputeOnThisThreadOnly();
      ChunkLimit limit(device_.cuda() ? ChunkLimit::kForGpu : ChunkLimit::kForCpu);
      const Tensor uploaded =
          Upload(points.values, {groups, points.count() / groups, points.dim}, device_);
      const TensorNeighbours found =
          limit.Fitting([&] { return search_->Find(uploaded, k, limit); });
      Neighbours result;
      result.k = k;
      result.ids = Download<std::vector<int32_t>>(found.ids);
      result.radii = Download<std::vector<double>>(found.radii);
      return result;
    });
  }

  mutable std::mutex mutex_;
  std::unique_ptr<TensorSearch> search_;
  Device device_;
};

}  // namespace

std::unique_ptr<TensorSearch> MakeTiledSearch() { return std::make_unique<TiledSearch>(); }

std::unique_ptr<NeighbourSearch> SearchOnDevice(std::unique_ptr<TensorSearch> search,
                                                Device device) {
  return std::make_unique<DeviceSearch>(std::move(search), device);
}

}  // namespace roam
