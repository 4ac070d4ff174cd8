#include "learner/update/gradient_sum.h"

#include <algorithm>
#include <array>

#include "core/base/status.h"

namespace roam {
namespace {

constexpr int64_t kSlice = 2048;

}  // namespace

absl::Status GradientSum::Compute(int64_t terms, const AddTerm& add_term, ThreadPool& pool) {
  if (terms == 1) {
    std::ranges::fill(total_, 0.0F);
    return add_term(0, total_);
  }
  const int64_t lanes = std::min(terms, kMaxLanes);
  if (std::ssize(lanes_) < lanes) lanes_.resize(lanes, total_);
  ROAM_RETURN_IF_ERROR(pool.ForEach(lanes, [&](int64_t lane) {
    std::ranges::fill(lanes_[lane], 0.0F);
    for (int64_t term = lane; term < terms; term += lanes) {
      ROAM_RETURN_IF_ERROR(add_term(term, lanes_[lane]));
    }
    return absl::OkStatus();
  }));
  return pool.ForEach(CeilDiv(std::ssize(total_), kSlice), [&](int64_t slice) {
    const int64_t first = slice * kSlice;
    const int64_t size = std::min(kSlice, std::ssize(total_) - first);
    std::array<double, kSlice> sums{};
    for (int64_t lane = 0; lane < lanes; ++lane) {
      const float* part = &lanes_[lane][first];
      for (int64_t i = 0; i < size; ++i) sums[i] += part[i];
    }
    for (int64_t i = 0; i < size; ++i) total_[first + i] = static_cast<float>(sums[i]);
    return absl::OkStatus();
  });
}

}  // namespace roam
