#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/floats.h"
#include "core/base/system/thread_pool.h"

namespace roam {

// A dense row-major matrix with one point a row. Borrows its data.
struct Points {
  std::span<const float> values;
  int dim = 0;

  int64_t count() const { return std::ssize(values) / dim; }
  std::span<const float> operator[](int64_t index) const { return Rows(values, dim, index); }
  // One of `groups` equal runs of the points.
  Points Group(int64_t group, int64_t groups) const {
    return {.values = Rows(values, std::ssize(values) / groups, group), .dim = dim};
  }
};

struct Neighbours {
  int k = 0;
  // [count, k]: each point itself, then its k - 1 nearest others in no particular order.
  std::vector<int32_t> ids;
  // [count]: the distance, not squared, to the k-th nearest other point.
  std::vector<double> radii;

  Neighbours() = default;
  Neighbours(int64_t count, int k) : k(k), ids(count * k), radii(count) {}
};

// Finds every point's nearest neighbours among the same points, exactly: by Euclidean distance in
// float64, with ties going to the lower index. The thread count does not change the result.
//
// Threads: calls may overlap.
class NeighbourSearch {
 public:
  virtual ~NeighbourSearch() = default;

  // InvalidArgument on a partial row, a non-finite value, or k outside 1 to count - 1.
  absl::StatusOr<Neighbours> Find(Points points, int k, ThreadPool& pool) const;

  // The same within each of `groups` equal runs of the points, which `use` hears of from any
  // thread.
  using GroupUse = std::function<void(int64_t group, Points points, Neighbours neighbours)>;
  virtual absl::Status FindInGroups(Points points, int64_t groups, int k, ThreadPool& pool,
                                    const GroupUse& use) const;

  // `watcher` hears of each share of a search that is done, from any thread. The searches on
  // tensors do not report.
  void Watch(std::function<void(double share)> watcher) { watcher_ = std::move(watcher); }

 protected:
  void ReportDone(int64_t queries, Points of) const {
    if (watcher_) watcher_(static_cast<double>(queries) / static_cast<double>(of.count()));
  }

 private:
  // The arguments are valid, and no point has more than k + 1 copies.
  virtual absl::StatusOr<Neighbours> Search(Points points, int k, ThreadPool& pool) const = 0;

  std::function<void(double)> watcher_;
};

absl::Status CheckSearchable(Points points, int k);

// For each point, the lowest index of a point at the same place.
std::vector<int32_t> FirstCopies(Points points);

}  // namespace roam
