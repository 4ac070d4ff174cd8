#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "core/base/system/thread_pool.h"
#include "learner/entropy/neighbours/search.h"

namespace roam {

// Approximate neighbours among ever more points, by an inverted file of FAISS on the CPU. A query
// costs about the square root of their number. Results depend on the points and their order alone,
// not on threads or on how they were cut into calls of Add().
class GrowingIndex {
 public:
  static double BytesPerPoint(int dim) { return 3.0 * dim * sizeof(float) + 2 * sizeof(int64_t); }

  explicit GrowingIndex(int dim);
  GrowingIndex(GrowingIndex&&) noexcept;
  GrowingIndex& operator=(GrowingIndex&&) noexcept;
  ~GrowingIndex();

  void Add(std::span<const float> points);

  // [queries, k]: the distances to the nearest, ascending. If it finds fewer, the last is repeated,
  // and if none, they are 0. It first files any new points, so calls must not overlap.
  absl::StatusOr<Floats> Distances(Points queries, int k, ThreadPool& pool);

 private:
  struct Lists;

  absl::Status File(ThreadPool& pool);
  Floats Centred(std::span<const float> points) const;

  int dim_;
  Floats origin_;  // The first point. Far from it, float32 would pick the wrong lists.
  Floats points_;
  std::unique_ptr<Lists> lists_;
};

}  // namespace roam
