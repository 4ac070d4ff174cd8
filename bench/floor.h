#pragma once

#include "absl/status/statusor.h"

namespace roam {

// The matrix products of one `slope` epoch, taken at face value: 30 passes over all groups, and
// backward over the lowest fifth.
inline constexpr double kSlopeEpochFlop = 640e9;

// The best rate, in FLOP/s, of five timings of a float32 8000x300x300 product on `threads` cores.
// It is timed both on LibTorch's threads and in tiles of rows over roam's, and the better counts.
absl::StatusOr<double> BestProductRate(int threads);

}  // namespace roam
