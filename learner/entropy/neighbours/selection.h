#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "learner/entropy/neighbours/search.h"

namespace roam {

// The one definition of distance, which every back end's answer is held to.
inline double SquaredDistance(std::span<const float> a, std::span<const float> b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    const double difference = double{a[i]} - b[i];
    sum += difference * difference;
  }
  return sum;
}

// Picks the k nearest of the points offered for one query. It selects rather than sorts, so that a
// large k costs no more per neighbour than a small one.
class Selection {
 public:
  explicit Selection(int k)
      : k_(k),
        candidates_(int64_t{k} * (k <= kFewCandidates / 2 ? 2 : 4)),
        spare_(candidates_.size()) {}

  // Points beyond `squared_bound` will be ignored.
  void Start(int32_t query, double squared_bound = std::numeric_limits<double>::infinity()) {
    query_ = query;
    bound_ = squared_bound;
    size_ = 0;
  }

  // Points farther than this no longer matter.
  double squared_bound() const { return bound_; }

  void Offer(double squared_distance, int32_t id) {
    candidates_[size_] = {.squared_distance = squared_distance, .id = id};
    size_ += static_cast<int>(squared_distance <= bound_) & static_cast<int>(id != query_);
    if (size_ == candidates_.size()) KeepNearest();
  }

  bool has_enough() const { return std::cmp_greater_equal(size_, k_); }

  // Writes the query's row of `result`, and returns its radius. Needs has_enough().
  double Finish(Neighbours& result) {
    KeepNearest();
    const std::span<int32_t> ids = Rows(result.ids, k_, query_);
    ids[0] = query_;
    for (int i = 1; i < k_; ++i) ids[i] = candidates_[i - 1].id;
    return result.radii[query_] = std::sqrt(bound_);
  }

 private:
  static constexpr int kFewCandidates = 16;
  static constexpr int kBuckets = 64;

  struct Candidate {
    double squared_distance;
    int32_t id;
    bool operator<(const Candidate& other) const {
      return squared_distance < other.squared_distance ||
             (squared_distance == other.squared_distance && id < other.id);
    }
  };

  // Leaves the k nearest, with the k-th last.
  void KeepNearest() {
    if (size_ > kFewCandidates || !SortByCounting()) {
      const size_t sure = size_ > kFewCandidates ? NarrowByHistogram() : 0;
      std::nth_element(&candidates_[sure], &candidates_[k_ - 1], candidates_.data() + size_);
    }
    size_ = k_;
    bound_ = candidates_[k_ - 1].squared_distance;
  }

  // Comparisons of random distances defeat branch prediction. So this places each of a few by
  // counting the nearer ones. It changes nothing, and is false, if any are equally far.
  bool SortByCounting() {
    size_t places = 0;
    for (size_t i = 0; i < size_; ++i) {
      const Candidate candidate = candidates_[i];
      size_t place = 0;
      for (size_t j = 0; j < size_; ++j)
        place += static_cast<size_t>(candidates_[j].squared_distance < candidate.squared_distance);
      spare_[place] = candidate;
      places += place;
    }
    if (places != size_ * (size_ - 1) / 2) return false;
    candidates_.swap(spare_);
    return true;
  }

  // For the same reason, this first finds the bucket of the
  // k-th without any comparison, drops what lies beyond it, and returns how many lie before it.
  size_t NarrowByHistogram() {
    const double scale = (kBuckets - 1) / bound_;
    if (scale == 0 || std::isinf(scale)) return 0;
    const auto bucket = [&](const Candidate& c) {
      return static_cast<int>(c.squared_distance * scale);
    };
    std::array<int, kBuckets> counts{};
    for (size_t i = 0; i < size_; ++i) ++counts[bucket(candidates_[i])];
    int deciding = 0;
    for (int seen = counts[0]; seen < k_;) seen += counts[++deciding];

    size_t sure = 0;
    size_t tied = 0;
    for (size_t i = 0; i < size_; ++i) {
      const Candidate candidate = candidates_[i];
      candidates_[sure] = spare_[tied] = candidate;
      sure += static_cast<size_t>(bucket(candidate) < deciding);
      tied += static_cast<size_t>(bucket(candidate) == deciding);
    }
    std::copy_n(spare_.data(), tied, &candidates_[sure]);
    size_ = sure + tied;
    return sure;
  }

  int k_;
  std::vector<Candidate> candidates_;
  std::vector<Candidate> spare_;
  size_t size_ = 0;
  int32_t query_ = 0;
  double bound_ = 0;
};

}  // namespace roam
