#include "core/base/random.h"

#include <cmath>
#include <numeric>

namespace roam {
namespace {

constexpr uint64_t kGoldenGamma = 0x9e3779b97f4a7c15;

// One step of SplitMix64.
uint64_t Mix(uint64_t x) {
  x += kGoldenGamma;
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111eb;
  return x ^ (x >> 31U);
}

}  // namespace

uint64_t StreamSeed(uint64_t run_seed, Purpose purpose, std::initializer_list<int64_t> place) {
  uint64_t hash = Mix(Mix(run_seed) ^ static_cast<uint64_t>(purpose));
  for (const int64_t part : place) hash = Mix(hash ^ static_cast<uint64_t>(part));
  return hash;
}

Rng::Rng(uint64_t seed) {
  for (uint64_t& word : state_) {
    word = Mix(seed);
    seed += kGoldenGamma;
  }
}

// Marsaglia's polar method, which yields two values at a time.
double Rng::Normal() {
  has_spare_normal_ = !has_spare_normal_;
  if (!has_spare_normal_) return spare_normal_;
  while (true) {
    const double u = Uniform(-1, 1);
    const double v = Uniform(-1, 1);
    const double square = u * u + v * v;
    if (square >= 1 || square == 0) continue;
    const double scale = std::sqrt(-2 * std::log(square) / square);
    spare_normal_ = v * scale;
    return u * scale;
  }
}

double Rng::TruncatedNormal(double mean, double deviation, double low, double high) {
  if (deviation == 0 || low == high) return mean;
  while (true) {
    // Normal proposals would nearly all miss a narrow window, so there they are uniform.
    if (high - low < deviation) {
      const double value = Uniform(low, high);
      const double z = (value - mean) / deviation;
      if (Uniform() < std::exp(-0.5 * z * z)) return value;
    } else {
      const double value = mean + deviation * Normal();
      if (low <= value && value <= high) return value;
    }
  }
}

int Rng::Weighted(std::span<const double> weights) {
  double left = Uniform() * std::accumulate(weights.begin(), weights.end(), 0.0);
  int chosen = 0;
  for (int i = 0; i < std::ssize(weights) && left >= 0; ++i) {
    if (weights[i] > 0) chosen = i;
    left -= weights[i];
  }
  return chosen;
}

}  // namespace roam
