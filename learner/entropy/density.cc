#include "learner/entropy/density.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/gamma.hpp>

#include "learner/entropy/heaps.h"
#include "learner/entropy/risk.h"

namespace roam {

double LogUnitBall(int dim) {
  return dim / 2.0 * std::log(std::numbers::pi) - boost::math::lgamma(dim / 2.0 + 1);
}

GroupDensity GroupDensity::ByNeighbours(Points particles, Neighbours neighbours,
                                        double min_radius) {
  const int k = neighbours.k;
  const HeapRows heaps = ResolveHeaps(particles, neighbours.radii, k, min_radius);
  for (int64_t i = 0; i < std::ssize(heaps.particles); ++i) {
    neighbours.radii[heaps.particles[i]] = heaps.radii[i];
    std::ranges::copy(Rows(heaps.ids, k, i), Rows(neighbours.ids, k, heaps.particles[i]).begin());
  }
  const double offset =
      LogUnitBall(particles.dim) + std::log(static_cast<double>(particles.count()) / k);
  std::vector<double> surprisals = std::move(neighbours.radii);
  for (double& value : surprisals) value = particles.dim * std::log(value) + offset;
  return {.k = k,
          .cells = std::move(neighbours.ids),
          .surprisals = std::move(surprisals),
          .bias_correction = std::log(k) - boost::math::digamma(k),
          .coincident = std::ssize(heaps.particles)};
}

GroupDensity GroupDensity::ByCounts(Points particles) {
  GroupDensity density{.cells = FirstCopies(particles)};
  std::vector<double> counts(particles.count());
  for (const int32_t state : density.cells) ++counts[state];
  for (const int32_t state : density.cells) {
    density.surprisals.push_back(std::log(static_cast<double>(particles.count()) / counts[state]));
  }
  return density;
}

double GroupDensity::Entropy() const { return Mean(surprisals) + bias_correction; }

}  // namespace roam
