#include "learner/tensor/tensor_search.h"

#include <mutex>
#include <stdexcept>
#include <utility>

#include <ATen/ops/cat.h>
#include <ATen/ops/ones_like.h>

#include "core/base/status.h"
#include "core/nn/threading.h"
#include "core/nn/torch_interop.h"
#include "learner/tensor/exact_neighbours.h"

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

class HostSearch final : public TensorSearch {
 public:
  HostSearch(std::unique_ptr<NeighbourSearch> search, ThreadPool& pool)
      : search_(std::move(search)), pool_(pool) {}

  TensorNeighbours Find(const at::Tensor& points, int k, const ChunkLimit& /*limit*/) override {
    const int64_t count = points.size(1);
    const auto dim = static_cast<int>(points.size(2));
    const auto values = Download<std::vector<float>>(points);
    Neighbours all(points.size(0) * count, k);
    const absl::Status status = pool_.ForEach(points.size(0), [&](int64_t group) -> absl::Status {
      ROAM_ASSIGN_OR_RETURN(
          const Neighbours found,
          search_->Find({.values = Rows(values, count * dim, group), .dim = dim}, k, pool_));
      std::ranges::transform(found.ids, Rows(all.ids, count * k, group).begin(),
                             [&](int32_t id) { return static_cast<int32_t>(id + group * count); });
      std::ranges::copy(found.radii, Rows(all.radii, count, group).begin());
      return absl::OkStatus();
    });
    if (!status.ok()) throw std::runtime_error(std::string(status.message()));
    const Device device{.cuda_index =
                            points.is_cuda() ? static_cast<int>(points.get_device()) : -1};
    return {.ids = Upload(all.ids, {std::ssize(all.radii), k}, device),
            .radii = Upload(all.radii, {std::ssize(all.radii)}, device)};
  }

 private:
  std::unique_ptr<NeighbourSearch> search_;
  ThreadPool& pool_;
};

class DeviceSearch final : public NeighbourSearch {
 public:
  DeviceSearch(std::unique_ptr<TensorSearch> search, Device device)
      : search_(std::move(search)), device_(device) {}

 private:
  absl::StatusOr<Neighbours> Search(Points points, int k, ThreadPool& /*pool*/) const override {
    return Catching("LibTorch", [&]() -> absl::StatusOr<Neighbours> {
      const std::scoped_lock lock(mutex_);
      ComputeOnThisThreadOnly();
      ChunkLimit limit(device_.cuda() ? ChunkLimit::kForGpu : ChunkLimit::kForCpu);
      const at::Tensor uploaded = Upload(points.values, {1, points.count(), points.dim}, device_);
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

std::unique_ptr<TensorSearch> SearchOnHost(std::unique_ptr<NeighbourSearch> search,
                                           ThreadPool& pool) {
  return std::make_unique<HostSearch>(std::move(search), pool);
}

std::unique_ptr<NeighbourSearch> SearchOnDevice(std::unique_ptr<TensorSearch> search,
                                                Device device) {
  return std::make_unique<DeviceSearch>(std::move(search), device);
}

}  // namespace roam
