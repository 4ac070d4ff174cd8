#include "bench/floor.h"

#include <algorithm>
#include <vector>

#include <ATen/Parallel.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/rand.h>

#include "core/base/status.h"
#include "core/base/system/stopwatch.h"
#include "core/base/system/thread_pool.h"
#include "core/nn/compute/threading.h"

namespace roam {
namespace {

constexpr int64_t kRows = 8000;
constexpr int64_t kWidth = 300;
// Tiles that stay in the cache beat one large product on some processors.
constexpr int64_t kRowsPerTile = 250;
constexpr int kTimings = 5;
// Long enough for idle cores to reach their working clock.
constexpr double kWarmUpSeconds = 0.5;

absl::StatusOr<double> BestRate(const std::function<absl::Status()>& multiply) {
  for (const Stopwatch warming; warming.Seconds() < kWarmUpSeconds;)
    ROAM_RETURN_IF_ERROR(multiply());
  double best = 0;
  for (int i = 0; i < kTimings; ++i) {
    const Stopwatch stopwatch;
    ROAM_RETURN_IF_ERROR(multiply());
    best = std::max(best, 2.0 * kRows * kWidth * kWidth / stopwatch.Seconds());
  }
  return best;
}

}  // namespace

absl::StatusOr<double> BestProductRate(int threads) {
  const at::Tensor left = at::rand({kRows, kWidth});
  const at::Tensor right = at::rand({kWidth, kWidth});
  at::Tensor result = at::rand({kRows, kWidth});

  ThreadPool pool(threads);
  const std::vector<at::Tensor> lefts = left.split(kRowsPerTile);
  std::vector<at::Tensor> results = result.split(kRowsPerTile);
  ROAM_ASSIGN_OR_RETURN(const double split, BestRate([&] {
                          return pool.ForEach(std::ssize(lefts), [&](int64_t part) {
                            ComputeOnThisThreadOnly();
                            at::mm_out(results[part], lefts[part], right);
                            return absl::OkStatus();
                          });
                        }));
  at::set_num_threads(threads);
  ROAM_ASSIGN_OR_RETURN(const double whole, BestRate([&] {
                          at::mm_out(result, left, right);
                          return absl::OkStatus();
                        }));
  at::set_num_threads(1);
  return std::max(split, whole);
}

}  // namespace roam
