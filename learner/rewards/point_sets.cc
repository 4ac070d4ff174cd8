#include "learner/rewards/point_sets.h"

#include <algorithm>
#include <vector>

#include <ATen/ops/cat.h>
#include <ATen/ops/linalg_eigh.h>

#include "core/base/floats.h"

namespace roam {
namespace {

constexpr int64_t kPairsOnCpu = 1 << 17;
constexpr int64_t kPairsOnGpu = 1 << 26;

// `reduce` turns some queries, and their squared distances to the references, into a row for each.
// It may make `width` numbers a query.
template <typename Reduce>
absl::StatusOr<Tensor> ReduceDistances(const Tensor& queries, const Tensor& references,
                                       int64_t width, Compute compute, const Reduce& reduce) {
  const Tensor centre = references.mean(0);  // Far from the origin, near points would be lost.
  const Tensor centred = references - centre;
  const Tensor norms = centred.square().sum(1);
  std::vector<Tensor> chunks = queries.split(CeilDiv(
      compute.device.cuda() ? kPairsOnGpu : kPairsOnCpu, std::max(width, references.size(0))));
  ROAM_RETURN_IF_ERROR(compute.ForEach(std::ssize(chunks), [&](int64_t i) {
    const Tensor some = chunks[i] - centre;
    chunks[i] =
        reduce(chunks[i],
               norms.addmm(some, centred.t(), 1, -2).add_(some.square().sum(1, /*keepdim=*/true)));
    return absl::OkStatus();
  }));
  return at::cat(chunks);
}

}  // namespace

absl::StatusOr<Tensor> NearestDistances(const Tensor& queries, const Tensor& references, int64_t k,
                                        Compute compute) {
  // The product only picks them. Its rounding would pay a state that is in the replay already as if
  // it were new, and by more than the mean where most states repeat.
  return ReduceDistances(
      queries, references, k * queries.size(1), compute,
      [&](const Tensor& some, const Tensor& squared) {
        const Tensor nearest = std::get<1>(squared.topk(k, 1, /*largest=*/false));
        const Tensor gaps =
            references.index_select(0, nearest.flatten()).view({some.size(0), k, -1}) -
            some.unsqueeze(1);
        return std::get<0>(gaps.square().sum(2).sort(1)).sqrt();
      });
}

absl::StatusOr<Tensor> KernelSums(const Tensor& queries, const Tensor& references, double bandwidth,
                                  Compute compute) {
  const double reach = bandwidth * bandwidth;
  return ReduceDistances(queries, references, /*width=*/1, compute,
                         [reach](const Tensor& /*some*/, const Tensor& squared) {
                           return squared.sub_(reach).clamp_max_(0).sum(1).div_(-reach);
                         });
}

Tensor Sinkhorn(const Tensor& logits, int rounds) {
  Tensor log_shares = logits;
  for (int round = 0; round < rounds; ++round)
    log_shares = log_shares.log_softmax(0).log_softmax(1);
  return log_shares.exp();
}

// On the host, since CUDA's solvers are a library of their own to load.
Tensor PrincipalAxes(const Tensor& points, int count) {
  const Tensor sample = points.cpu().to(at::kDouble);
  const Tensor centred = sample - sample.mean(0);
  const Tensor ascending = std::get<1>(at::linalg_eigh(centred.t().mm(centred)));
  return ascending.slice(1, -count).to(points.options());
}

}  // namespace roam
