#include "learner/optimise/advantages.h"

#include <cmath>

namespace roam {

void EstimateAdvantages(std::span<const float> rewards, std::span<const float> values,
                        double final_value, double discount, double lambda,
                        std::span<float> advantages) {
  double next_value = final_value;
  double advantage = 0;
  for (size_t t = rewards.size(); t-- > 0;) {
    advantage = rewards[t] + discount * next_value - values[t] + discount * lambda * advantage;
    advantages[t] = static_cast<float>(advantage);
    next_value = values[t];
  }
}

void Standardise(std::span<const int64_t> chosen, std::span<float> values) {
  const auto count = static_cast<double>(chosen.size());
  double sum = 0;
  for (const int64_t i : chosen) sum += values[i];
  const double mean = sum / count;
  double squares = 0;
  for (const int64_t i : chosen) squares += (values[i] - mean) * (values[i] - mean);
  const double deviation = std::sqrt(squares / count) + 1e-8;
  for (const int64_t i : chosen) values[i] = static_cast<float>((values[i] - mean) / deviation);
}

}  // namespace roam
