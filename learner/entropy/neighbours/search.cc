#include "learner/entropy/neighbours/search.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "core/base/status.h"

namespace roam {

std::vector<int32_t> FirstCopies(Points points) {
  const size_t capacity = std::bit_ceil(2 * static_cast<size_t>(points.count()));
  std::vector<int32_t> table(capacity, -1);
  std::vector<int32_t> first(points.count());
  for (int32_t i = 0; i < points.count(); ++i) {
    uint64_t hash = 0;
    for (const float value : points[i]) {
      // Adding zero turns -0 into 0.
      hash = (std::rotl(hash, 29) ^ std::bit_cast<uint32_t>(value + 0.0F)) * 0x9e3779b97f4a7c15;
    }
    size_t slot = hash >> (64U - std::countr_zero(capacity));
    while (table[slot] >= 0 && !std::ranges::equal(points[table[slot]], points[i])) {
      slot = (slot + 1) & (capacity - 1);
    }
    if (table[slot] < 0) table[slot] = i;
    first[i] = table[slot];
  }
  return first;
}

absl::Status CheckSearchable(Points points, int k) {
  if (points.dim < 1 || points.values.size() % points.dim != 0) {
    return BadInput(points.values.size(), " values are not whole points of dimension ", points.dim);
  }
  if (k < 1 || k >= points.count() || points.count() > std::numeric_limits<int32_t>::max()) {
    return BadInput("k is ", k, "; expected at least 1, and fewer than the ", points.count(),
                    " points");
  }
  if (const auto bad = FirstNonFinite(points.values)) {
    return BadInput("point ", *bad / points.dim, " is not finite");
  }
  return absl::OkStatus();
}

// Under the tie rule, only the first k + 1 copies of a point can be another point's neighbour.
// Leaving the rest out keeps a heap of particles against a wall from costing quadratic time.
absl::StatusOr<Neighbours> NeighbourSearch::Find(Points points, int k, ThreadPool& pool) const {
  ROAM_RETURN_IF_ERROR(CheckSearchable(points, k));
  const std::vector<int32_t> first = FirstCopies(points);
  std::vector<int32_t> copies(points.count());
  std::vector<int32_t> kept;
  for (int32_t i = 0; i < points.count(); ++i) {
    if (copies[first[i]]++ <= k) kept.push_back(i);
  }
  if (std::ssize(kept) == points.count()) return Search(points, k, pool);

  std::vector<float> values;
  for (const int32_t i : kept) values.insert(values.end(), points[i].begin(), points[i].end());
  ROAM_ASSIGN_OR_RETURN(const Neighbours found,
                        Search({.values = values, .dim = points.dim}, k, pool));

  // A surplus copy has the neighbours of the last copy that was kept, which are all earlier copies.
  Neighbours result(points.count(), k);
  std::vector<int32_t> row_of_last_kept(points.count());
  for (int32_t i = 0, next = 0; i < points.count(); ++i) {
    if (next < std::ssize(kept) && kept[next] == i) row_of_last_kept[first[i]] = next++;
    const int32_t row = row_of_last_kept[first[i]];
    const std::span<int32_t> ids = Rows(result.ids, k, i);
    std::ranges::transform(Rows(found.ids, k, row), ids.begin(),
                           [&](int32_t id) { return kept[id]; });
    ids[0] = i;
    result.radii[i] = found.radii[row];
  }
  return result;
}

absl::Status NeighbourSearch::FindInGroups(Points points, int64_t groups, int k, ThreadPool& pool,
                                           const GroupUse& use) const {
  const auto find = [&](int64_t group) -> absl::Status {
    ROAM_ASSIGN_OR_RETURN(Neighbours neighbours, Find(points.Group(group, groups), k, pool));
    use(group, points.Group(group, groups), std::move(neighbours));
    return absl::OkStatus();
  };
  if (groups >= 4 * int64_t{pool.threads()}) return pool.ForEach(groups, find);
  // Too few groups to keep every thread busy share the threads one after another.
  for (int64_t group = 0; group < groups; ++group) ROAM_RETURN_IF_ERROR(find(group));
  return absl::OkStatus();
}

}  // namespace roam
