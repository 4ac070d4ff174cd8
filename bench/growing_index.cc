#include "bench/growing_index.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <faiss/utils/distances.h>

#include "core/base/rollout/plan.h"
#include "core/base/status.h"
#include "core/base/system/stopwatch.h"
#include "learner/entropy/neighbours/growing_index.h"

namespace roam {
namespace {

constexpr int kIndexNearest = 12;
constexpr int64_t kTimedQueries = 5000;
constexpr int64_t kCheckedQueries = 200;

// A walk that is drawn back to the origin. It fills every dimension, which is hardest for an index.
Floats Walk(int64_t count, int dim) {
  Rng rng(1);
  Floats states(count * dim);
  for (size_t i = dim; i < states.size(); ++i)
    states[i] = static_cast<float>(0.8 * states[i - dim] + 0.6 * rng.Normal());
  return states;
}

absl::Status MeasureIndexOf(std::span<const float> states, int dim, Findings& findings) {
  const int64_t count = std::ssize(states) / dim;
  Floats queries;
  for (int64_t i = 0; i < kTimedQueries; ++i)
    std::ranges::copy(Rows(states, dim, i * (count / kTimedQueries)), std::back_inserter(queries));
  ThreadPool pool(1);
  GrowingIndex index(dim);
  Stopwatch stopwatch;
  index.Add(states);
  ROAM_RETURN_IF_ERROR(
      index.Distances({.values = Rows(queries, dim, 0), .dim = dim}, kIndexNearest, pool).status());
  const double filing = stopwatch.Lap() / static_cast<double>(count);
  ROAM_ASSIGN_OR_RETURN(const Floats found,
                        index.Distances({.values = queries, .dim = dim}, kIndexNearest, pool));
  const double query = stopwatch.Lap() / kTimedQueries;

  int64_t recalled = 0;
  double found_sum = 0;
  double exact_sum = 0;
  for (int64_t i = 0; i < kTimedQueries; i += kTimedQueries / kCheckedQueries) {
    Floats squares(kIndexNearest);
    std::vector<int64_t> ids(kIndexNearest);
    faiss::knn_L2sqr(&queries[i * dim], states.data(), dim, 1, count, kIndexNearest, squares.data(),
                     ids.data());
    const double radius = 1.001 * std::sqrt(squares.back());
    const auto own = Rows(found, kIndexNearest, i);
    recalled += std::ranges::count_if(own, [&](float distance) { return distance <= radius; });
    found_sum += std::reduce(own.begin(), own.end());
    for (const float square : squares) exact_sum += std::sqrt(square);
  }
  const double exhaustive = stopwatch.Lap() / kCheckedQueries;
  findings.Note(
      absl::StrFormat("Replay's index, n=%d d=%d", count, dim),
      absl::StrFormat("%.0fx exhaustive", exhaustive / query),
      absl::StrFormat("%.1f us a query, %.1f to file; recall %.2f, distances %.3fx", 1e6 * query,
                      1e6 * filing, static_cast<double>(recalled) / kCheckedQueries / kIndexNearest,
                      found_sum / exact_sum));
  return absl::OkStatus();
}

}  // namespace

absl::Status MeasureGrowingIndex(Findings& findings) {
  constexpr int64_t kMost = 10'000'000;
  for (const int dim : {2, 24}) {
    const Floats states = Walk(kMost, dim);
    for (int64_t count = kMost / 100; count <= kMost; count *= 10)
      ROAM_RETURN_IF_ERROR(MeasureIndexOf(Rows(states, dim, 0, count), dim, findings));
  }
  return absl::OkStatus();
}

}  // namespace roam
