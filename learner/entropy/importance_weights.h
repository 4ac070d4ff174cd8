#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace roam {

// The normalised importance weight w_j of every particle of a group.
class ImportanceWeights {
 public:
  // `starts` more particles follow those of `log_ratios`: first states, which no action led to.
  ImportanceWeights(std::span<const double> log_ratios, int horizon, int64_t starts = 0);

  // W, the weight of some particles together, and its logarithm, which does not underflow.
  std::pair<double, double> Mass(std::span<const int32_t> ids) const {
    double mass = 0;
    for (const int32_t j : ids) mass += values_[j];
    return {mass, LogMass(mass, ids)};
  }

  // Turns a derivative by each weight into one by each log-ratio.
  void ChainToRatios(std::span<const double> by_weight, std::span<double> by_ratio) const;

 private:
  double LogMass(double mass, std::span<const int32_t> ids) const;

  int horizon_;
  std::vector<double> logs_;
  std::vector<double> values_;
};

}  // namespace roam
