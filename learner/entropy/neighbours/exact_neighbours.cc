#include "learner/entropy/neighbours/exact_neighbours.h"

#include <algorithm>
#include <limits>

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>

namespace roam {
namespace {

// Of a candidate, in Nearest().
constexpr int64_t kTemporaries = 4;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The k nearest of `candidates` [queries, n], which ascend, for each of `queries`. Both index the
// columns of `axes` [dim, points].
TensorNeighbours Nearest(const at::Tensor& axes, const at::Tensor& queries,
                         const at::Tensor& candidates, int k) {
  // Axis by axis, which rounds exactly as SquaredDistance() does. sum() has an order of its own.
  const at::Tensor self = queries.unsqueeze(1);
  const at::Tensor squared = axes.new_zeros(candidates.sizes());
  for (const at::Tensor& axis : axes.unbind())
    squared.add_(axis.take(candidates).sub_(axis.take(self)).square_());
  squared.masked_fill_(candidates.eq(self), kInfinity);

  // topk() breaks ties as it likes, so it only finds the radius. Then distinct ranks choose: all
  // that are nearer, and the lowest indices of those at the radius itself.
  const auto smallest = [](const at::Tensor& values, int count) {
    return values.topk(count, 1, /*largest=*/false);
  };
  const at::Tensor squared_radii = std::get<0>(smallest(squared, k)).narrow(1, k - 1, 1);
  const at::Tensor ranks =
      squared.sub(squared_radii).sign_().to(at::kLong).mul_(axes.size(1)).add_(candidates);
  const at::Tensor others = candidates.gather(1, std::get<1>(smallest(ranks, k - 1)));
  return {.ids = at::cat({self, others}, 1).to(at::kInt), .radii = squared_radii.flatten().sqrt()};
}

// Whether every point that is no candidate is surely farther than `radii`.
at::Tensor Proven(const Candidates& candidates, const at::Tensor& queries, const at::Tensor& radii,
                  double unit_roundoff) {
  using Float = std::numeric_limits<float>;
  const auto terms = static_cast<double>(queries.size(-1) + 8);
  const at::Tensor norms = queries.square().sum(-1).sqrt().flatten().mul(2).add(radii);
  const at::Tensor rounding = norms.square().mul(unit_roundoff).add(Float::min()).mul(terms);
  const at::Tensor beyond = candidates.estimates.amax(-1).flatten().clamp_max(Float::max());
  return beyond.to(at::kDouble)
      .mul(1 - double{Float::epsilon()})
      .sub(rounding)
      .gt(radii.square())
      .logical_and(norms.square().lt(Float::max() / 2))
      .logical_and(candidates.ids.amin(-1).flatten().ge(0));
}

}  // namespace

TensorNeighbours ExactNeighbours(const at::Tensor& points, int k, const Proposer& proposer,
                                 const ChunkLimit& limit) {
  const int64_t count = points.size(1);
  const int64_t dim = points.size(2);
  const int64_t wanted = std::min(count, CandidatesFor(k));
  const at::Tensor exact = points.to(at::kDouble);
  const at::Tensor axes = exact.view({-1, dim}).t().contiguous();
  const int64_t total = axes.size(1);
  const at::Tensor centred = exact.sub(exact.mean(1, /*keepdim=*/true));
  const at::Tensor rows = at::arange(total, points.options().dtype(at::kLong));

  TensorNeighbours result{.ids = at::empty({total, k}, points.options().dtype(at::kInt)),
                          .radii = at::empty({total}, exact.options())};
  const at::Tensor proven = at::empty({total}, points.options().dtype(at::kBool));
  const auto search_tile = [&](int64_t first_group, int64_t groups, int64_t first, int64_t size) {
    const at::Tensor own = centred.narrow(0, first_group, groups);
    const at::Tensor queries = own.narrow(1, first, size);
    const Candidates candidates = proposer.propose(queries, own, wanted);
    const at::Tensor group_rows = rows.view({-1, count, 1}).narrow(0, first_group, groups);
    const at::Tensor ids = candidates.ids.clamp_min(0).add_(group_rows.narrow(1, 0, 1));
    // A tile is several whole groups or part of one, so its rows are consecutive.
    const auto tile = [&](const at::Tensor& all) {
      return all.narrow(0, first_group * count + first, groups * size);
    };
    const TensorNeighbours found =
        Nearest(axes, tile(rows), std::get<0>(ids.flatten(0, 1).sort(1)), k);
    tile(result.ids).copy_(found.ids);
    tile(result.radii).copy_(found.radii);
    tile(proven).copy_(Proven(candidates, queries, found.radii, proposer.unit_roundoff));
  };
  const int64_t query_cost =
      kTemporaries * wanted + dim + (proposer.holds_all_distances ? count : 0);
  limit.ForChunks(points.size(0), count * query_cost, [&](int64_t first_group, int64_t groups) {
    limit.ForChunks(count, groups * query_cost, [&](int64_t first, int64_t size) {
      search_tile(first_group, groups, first, size);
    });
  });

  const at::Tensor doubtful = proven.logical_not().nonzero().flatten();
  limit.ForChunks(doubtful.size(0), kTemporaries * count, [&](int64_t first, int64_t size) {
    const at::Tensor queries = doubtful.narrow(0, first, size);
    const at::Tensor whole_groups =
        rows.view({-1, count}).index_select(0, queries.div(count, "floor"));
    const TensorNeighbours found = Nearest(axes, queries, whole_groups, k);
    result.ids.index_copy_(0, queries, found.ids);
    result.radii.index_copy_(0, queries, found.radii);
  });
  return result;
}

}  // namespace roam
