#include "learner/tensor/point_sets.h"

#include <algorithm>
#include <limits>

#include <ATen/ops/arange.h>
#include <ATen/ops/linalg_eigh.h>

#include "core/base/status.h"
#include "core/nn/threading.h"
#include "core/nn/torch_interop.h"

namespace roam {
namespace {

constexpr int64_t kPairsOnCpu = 1 << 17;
constexpr int64_t kPairsOnGpu = 1 << 26;

at::Tensor Load(Points points, Device device = {}) {
  ComputeOnThisThreadOnly();
  return Upload(points.values, {points.count(), points.dim}, device);
}

// `reduce` turns squared distances [some queries, references] into `width` numbers a query.
template <typename Reduce>
absl::StatusOr<Floats> ReduceDistances(Points queries, Points references, int width,
                                       Compute compute, const Reduce& reduce) {
  return Catching("LibTorch", [&]() -> absl::StatusOr<Floats> {
    const Device device = compute.tensors.value_or(Device());
    const at::Tensor uncentred = Load(references, device);
    const at::Tensor centre = uncentred.mean(0);  // Far from the origin, near points would be lost.
    const at::Tensor centred = uncentred.sub(centre);
    const at::Tensor norms = centred.square().sum(1);
    const int64_t size = CeilDiv(device.cuda() ? kPairsOnGpu : kPairsOnCpu, references.count());
    Floats result(queries.count() * width);
    ROAM_RETURN_IF_ERROR(compute.pool->ForEach(CeilDiv(queries.count(), size), [&](int64_t chunk) {
      const int64_t first = chunk * size;
      const int64_t count = std::min(size, queries.count() - first);
      const at::Tensor some =
          Load({.values = Rows(queries.values, queries.dim, first, count), .dim = queries.dim},
               device)
              .sub_(centre);
      const at::Tensor squared =
          norms.addmm(some, centred.t(), 1, -2).add_(some.square().sum(1, /*keepdim=*/true));
      std::ranges::copy(Download<Floats>(reduce(squared)), Rows(result, width, first).begin());
      return absl::OkStatus();
    }));
    return result;
  });
}

}  // namespace

absl::StatusOr<Floats> NearestDistances(Points queries, Points references, int k, Compute compute) {
  return ReduceDistances(queries, references, k, compute, [k](const at::Tensor& squared) {
    return std::get<0>(squared.topk(k, 1, /*largest=*/false)).clamp_min(0).sqrt();
  });
}

absl::StatusOr<Floats> KernelSums(Points queries, Points references, double bandwidth,
                                  Compute compute) {
  const double reach = bandwidth * bandwidth;
  return ReduceDistances(queries, references, 1, compute, [reach](const at::Tensor& squared) {
    return squared.sub_(reach).clamp_max_(0).sum(1).div_(-reach);
  });
}

absl::StatusOr<Floats> ProjectOnPrincipalAxes(Points points, Points references, int components) {
  return Catching("LibTorch", [&]() -> absl::StatusOr<Floats> {
    const at::Tensor sample = Load(references).to(at::kDouble);
    const at::Tensor centred = sample.sub(sample.mean(0));
    const at::Tensor axes = std::get<1>(at::linalg_eigh(centred.t().mm(centred)));  // Ascending.
    return Download<Floats>(Load(points).mm(axes.slice(1, -components).to(at::kFloat)));
  });
}

absl::StatusOr<ContrastiveScore> ScoreContrast(Points codes, double temperature) {
  return Catching("LibTorch", [&]() -> absl::StatusOr<ContrastiveScore> {
    const at::Tensor given = Load(codes).requires_grad_();
    const at::Tensor unit = given.div(given.square().sum(1, /*keepdim=*/true).add(1e-12).sqrt());
    const at::Tensor similarities =
        unit.mm(unit.t()).div(temperature).fill_diagonal_(std::numeric_limits<float>::lowest());
    const at::Tensor partners = at::arange(codes.count(), at::kLong).bitwise_xor(1).unsqueeze(1);
    const at::Tensor score = similarities.log_softmax(1).gather(1, partners).mean();
    score.backward();
    return ContrastiveScore{.loss = -score.item<double>(),
                            .ascent = Download<Floats>(given.grad())};
  });
}

}  // namespace roam
