#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "learner/knn/search.h"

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
  explicit Selection(int k) : k_(k), candidates_(kRoomPerNeighbour * int64_t{k}) {}

  // At least k other points must lie within `squared_bound`.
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

  // Writes the query's row of `result`, and returns its radius.
  double Finish(Neighbours& result) {
    KeepNearest();
    const std::span<int32_t> ids = Rows(result.ids, k_, query_);
    ids[0] = query_;
    for (int i = 1; i < k_; ++i) ids[i] = candidates_[i - 1].id;
    return result.radii[query_] = std::sqrt(bound_);
  }

 private:
  static constexpr int kRoomPerNeighbour = 3;

  struct Candidate {
    double squared_distance;
    int32_t id;
    bool operator<(const Candidate& other) const {
      return squared_distance < other.squared_distance ||
             (squared_distance == other.squared_distance && id < other.id);
    }
  };

  void KeepNearest() {
    std::nth_element(candidates_.data(), &candidates_[k_ - 1], candidates_.data() + size_);
    size_ = k_;
    bound_ = candidates_[k_ - 1].squared_distance;
  }

  int k_;
  std::vector<Candidate> candidates_;
  size_t size_ = 0;
  int32_t query_ = 0;
  double bound_ = 0;
};

}  // namespace roam
