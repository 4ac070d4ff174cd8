#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/base/floats.h"
#include "core/base/system/thread_pool.h"

namespace roam {

// Adds up gradient terms on many threads, in an order that depends on the number of terms alone.
// So the thread count does not change a bit of the result.
class GradientSum {
 public:
  // Partial sums kept at once, and so the most threads that can help.
  static constexpr int64_t kMaxLanes = 64;

  // Adds one term to `sum`.
  using AddTerm = std::function<absl::Status(int64_t term, std::span<float> sum)>;

  explicit GradientSum(int64_t size) : total_(size) {}

  absl::Status Compute(int64_t terms, const AddTerm& add_term, ThreadPool& pool);

  std::span<float> total() { return total_; }

 private:
  std::vector<Floats> lanes_;
  Floats total_;
};

}  // namespace roam
