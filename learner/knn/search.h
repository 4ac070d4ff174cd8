#pragma once

#include <cstdint>
#include <span>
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

 private:
  // The arguments are valid, and no point has more than k + 1 copies.
  virtual absl::StatusOr<Neighbours> Search(Points points, int k, ThreadPool& pool) const = 0;
};

absl::Status CheckSearchable(Points points, int k);

}  // namespace roam
