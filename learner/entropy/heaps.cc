#include "learner/entropy/heaps.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include <boost/math/special_functions/digamma.hpp>

#include "learner/entropy/neighbours/selection.h"

namespace roam {
namespace {

int WidestAxis(Points points) {
  std::vector<double> widths(points.dim);
  for (int64_t i = 0; i < points.count(); ++i) {
    for (int axis = 0; axis < points.dim; ++axis)
      widths[axis] += std::abs(double{points[i][axis]} - points[0][axis]);
  }
  return static_cast<int>(std::ranges::max_element(widths) - widths.begin());
}

struct Heap {
  std::vector<int32_t> members;  // Ascending.
  double reach;
};

// The distinct places of a group, in order along one axis. A query only walks along that as far as
// its answer can lie, which spares the back ends a second search of every particle.
class Places {
 public:
  explicit Places(Points points)
      : points_(points), axis_(WidestAxis(points)), next_copy_(points.count(), -1) {
    const std::vector<int32_t> first = FirstCopies(points);
    for (int32_t i = 0; i < points.count(); ++i) {
      if (first[i] == i) {
        order_.push_back(i);
      } else {
        next_copy_[i] = next_copy_[first[i]];
        next_copy_[first[i]] = i;
      }
    }
    std::ranges::sort(order_, {}, [&](int32_t i) { return Position(i); });
  }

  // The particles within `min_radius` of `centre`, and the distance to the nearest other, if that
  // is below `farthest`.
  Heap Around(int32_t centre, double min_radius, double farthest) const {
    Heap heap{.members = {}, .reach = farthest};
    const auto visit = [&](int32_t place) {
      if (std::abs(Position(place) - Position(centre)) >= heap.reach) return false;
      const double distance = std::sqrt(SquaredDistance(points_[centre], points_[place]));
      if (distance >= min_radius) {
        heap.reach = std::min(heap.reach, distance);
      } else {
        for (int32_t i = place; i >= 0; i = next_copy_[i]) heap.members.push_back(i);
      }
      return true;
    };
    auto up = std::ranges::lower_bound(order_, Position(centre), {},
                                       [&](int32_t i) { return Position(i); });
    auto down = std::make_reverse_iterator(up);
    while (up != order_.end() || down != order_.rend()) {
      if (up != order_.end()) up = visit(*up) ? up + 1 : order_.end();
      if (down != order_.rend()) down = visit(*down) ? down + 1 : order_.rend();
    }
    std::ranges::sort(heap.members);
    return heap;
  }

 private:
  double Position(int32_t i) const { return points_[i][axis_]; }

  Points points_;
  int axis_;
  std::vector<int32_t> order_;      // The first copy at each place.
  std::vector<int32_t> next_copy_;  // -1 after the last.
};

// Infinite if every particle coincides.
double MedianRadius(std::span<const double> radii, double min_radius) {
  std::vector<double> resolved;
  std::ranges::copy_if(radii, std::back_inserter(resolved),
                       [&](double radius) { return radius >= min_radius; });
  if (resolved.empty()) return HUGE_VAL;
  const auto middle = resolved.begin() + std::ssize(resolved) / 2;
  std::ranges::nth_element(resolved, middle);
  return *middle;
}

}  // namespace

HeapRows ResolveHeaps(Points particles, std::span<const double> radii, int k, double min_radius) {
  HeapRows rows;
  if (std::ranges::min(radii) >= min_radius) return rows;
  const Places places(particles);
  const double median = MedianRadius(radii, min_radius);
  std::vector<bool> done(radii.size());
  const auto waits = [&](int32_t i) { return radii[i] < min_radius && !done[i]; };
  for (int32_t centre = 0; centre < particles.count(); ++centre) {
    if (!waits(centre)) continue;
    const auto [members, reach] = places.Around(centre, min_radius, median);
    const int64_t size = std::ssize(members);
    const double gap = boost::math::digamma(size) - boost::math::digamma(k);
    const double radius = (std::isinf(reach) ? min_radius : reach) * std::exp(-gap / particles.dim);
    for (int64_t i = 0; i < size; ++i) {
      if (!waits(members[i])) continue;
      done[members[i]] = true;
      rows.particles.push_back(members[i]);
      rows.radii.push_back(radius);
      // Each member is in k of these sets, so all bear the heap's importance weight alike.
      for (int j = 0; j < k; ++j) rows.ids.push_back(members[(i + j * size / k) % size]);
    }
  }
  return rows;
}

}  // namespace roam
