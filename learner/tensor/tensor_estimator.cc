#include "learner/tensor/tensor_estimator.h"

#include <cmath>

#include <ATen/ops/arange.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/zeros.h>

#include "core/nn/torch_interop.h"
#include "learner/entropy/heaps.h"
#include "learner/entropy/knn_estimator.h"

namespace roam {
namespace {

// Along each row. On a lone row CUDA would use a device-wide scan, whose rounding varies.
at::Tensor RunningSums(const at::Tensor& matrix) {
  if (matrix.size(0) > 1) return matrix.cumsum(1);
  return matrix.repeat({2, 1}).cumsum(1).narrow(0, 0, 1);
}

// Heaps are few and uneven, so the host resolves them, as it does for KnnEstimator. Returns how
// many particles lie in one.
int64_t PatchHeaps(Points particles, int64_t groups, double min_radius, Device device,
                   const TensorNeighbours& neighbours) {
  if (!neighbours.radii.lt(min_radius).any().item<bool>()) return 0;
  const auto radii = Download<std::vector<double>>(neighbours.radii);
  const int64_t count = particles.count() / groups;
  const auto k = static_cast<int>(neighbours.ids.size(1));
  int64_t coincident = 0;
  for (int64_t group = 0; group < groups; ++group) {
    const HeapRows heaps = ResolveHeaps(
        {.values = Rows(particles.values, count * particles.dim, group), .dim = particles.dim},
        Rows(radii, count, group), k, min_radius);
    const int64_t size = std::ssize(heaps.particles);
    if (size == 0) continue;
    const at::Tensor rows = Upload(heaps.particles, {size}, device).add_(group * count);
    neighbours.ids.index_copy_(0, rows, Upload(heaps.ids, {size, k}, device).add_(group * count));
    neighbours.radii.index_copy_(0, rows, Upload(heaps.radii, {size}, device));
    coincident += size;
  }
  return coincident;
}

class KnnTensorEstimator final : public TensorEstimator {
 public:
  KnnTensorEstimator(const TensorNeighbours& neighbours, int64_t groups, int dim,
                     int64_t coincident)
      : ids_(neighbours.ids),
        log_volumes_(neighbours.radii.log().mul(dim).add(LogUnitBall(dim)).view({groups, -1})),
        coincident_(coincident) {}

  int64_t Coincident() const override { return coincident_; }

  at::Tensor Entropies() const override {
    return log_volumes_.mean(1).add(LogParticlesPerNeighbour() + BiasCorrection(k()));
  }

  Estimate Weigh(const at::Tensor& log_ratios, const ChunkLimit& limit) override {
    log_weights_ = RunningSums(log_ratios).view(log_volumes_.sizes()).log_softmax(1);
    log_masses_ = at::empty_like(log_weights_);
    limit.ForChunks(ids_.size(0), k(), [&](int64_t first, int64_t size) {
      const at::Tensor terms =
          log_weights_.flatten().index_select(0, ids_.narrow(0, first, size).flatten());
      log_masses_.flatten().narrow(0, first, size).copy_(terms.view({size, k()}).logsumexp(1));
    });
    return {.entropies = log_masses_.exp()
                             .mul(log_masses_.sub(log_volumes_))
                             .sum(1)
                             .div(-k())
                             .add(BiasCorrection(k())),
            .kls = log_masses_.mean(1).add(LogParticlesPerNeighbour()).neg().clamp_min(0)};
  }

  at::Tensor Differentiate(const at::Tensor& groups, int64_t horizon,
                           const ChunkLimit& limit) const override {
    const at::Tensor by_mass =
        log_masses_.sub(log_volumes_).index_select(0, groups).add(1).div(-k());
    const at::Tensor by_weight = SumIntoNeighbours(by_mass, groups, limit);
    const at::Tensor weights = log_weights_.index_select(0, groups).exp();
    const at::Tensor by_log_weight =
        weights.mul(by_weight.sub(weights.mul(by_weight).sum(1, /*keepdim=*/true)));
    return RunningSums(by_log_weight.view({-1, horizon}).flip(1)).flip(1);
  }

 private:
  int k() const { return static_cast<int>(ids_.size(1)); }

  double LogParticlesPerNeighbour() const {
    return std::log(static_cast<double>(log_volumes_.size(1)) / k());
  }

  // A GPU adds into shared places in no fixed order. Integers do not mind, so this sums in fixed
  // point, scaled so that even all of a group's values together fit in 61 bits.
  at::Tensor SumIntoNeighbours(const at::Tensor& values, const at::Tensor& groups,
                               const ChunkLimit& limit) const {
    const at::Tensor unit = values.abs().sum(1, /*keepdim=*/true).clamp_min(1).mul(0x1p-61);
    const at::Tensor fixed = values.div(unit).round().to(at::kLong).view({-1, 1});
    const at::Tensor rows = Members(groups, values.size(1));
    const at::Tensor sums = at::zeros({ids_.size(0)}, fixed.options());
    limit.ForChunks(rows.size(0), k(), [&](int64_t first, int64_t size) {
      sums.index_add_(0, ids_.index_select(0, rows.narrow(0, first, size)).flatten(),
                      fixed.narrow(0, first, size).repeat({1, k()}).flatten());
    });
    return sums.view(log_volumes_.sizes()).index_select(0, groups).to(at::kDouble).mul(unit);
  }

  at::Tensor ids_;
  at::Tensor log_volumes_;  // [groups, particles]
  int64_t coincident_;
  at::Tensor log_weights_;  // [groups, particles]: ln w
  at::Tensor log_masses_;   // [groups, particles]: ln W
};

}  // namespace

std::unique_ptr<TensorEstimator> MakeKnnTensorEstimator(Points particles,
                                                        const TensorNeighbours& neighbours,
                                                        int64_t groups, double min_radius,
                                                        Device device) {
  const int64_t coincident = PatchHeaps(particles, groups, min_radius, device, neighbours);
  return std::make_unique<KnnTensorEstimator>(neighbours, groups, particles.dim, coincident);
}

at::Tensor Members(const at::Tensor& groups, int64_t size) {
  return groups.mul(size).unsqueeze(1).add(at::arange(size, groups.options())).flatten();
}

}  // namespace roam
