#include "learner/optimise/natural_gradient.h"

#include <cmath>
#include <memory>
#include <numeric>

#include "core/base/status.h"
#include "core/nn/action_head.h"

namespace roam {

double Dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

absl::StatusOr<LinearMap> DampedFisher(const PolicyWeights& policy, Runner& runner, RowSpan rows,
                                       double damping) {
  ROAM_RETURN_IF_ERROR(runner.Hold(policy.parameters, rows));
  const std::shared_ptr<ActionHead> head = MakeActionHead(policy);
  const double weight = 1 / static_cast<double>(rows.size());
  return [&runner, head, weight, damping](const Vector& vector) -> absl::StatusOr<Vector> {
    // At unit length, because a converging solver's vectors would underflow in float32.
    const double length = std::sqrt(Dot(vector, vector));
    if (length == 0) return vector;
    Floats direction(vector.size());
    for (size_t i = 0; i < vector.size(); ++i)
      direction[i] = static_cast<float>(vector[i] / length);
    const auto multiply = [&](int64_t /*row*/, std::span<const float> outputs,
                              std::span<float> of_outputs, std::span<double> by_head) {
      head->ApplyFisher(outputs, weight, of_outputs, std::span(direction).last(by_head.size()),
                        by_head);
    };
    ROAM_ASSIGN_OR_RETURN(const std::span<const float> product,
                          runner.Curvature(direction, multiply));
    Vector result(vector.size());
    for (size_t i = 0; i < result.size(); ++i)
      result[i] = length * product[i] + damping * vector[i];
    return result;
  };
}

absl::StatusOr<Vector> ConjugateGradient(const LinearMap& a, const Vector& b, int iterations) {
  Vector solution(b.size());
  Vector residual = b;
  Vector direction = b;
  double squared = Dot(b, b);
  for (int iteration = 0; iteration < iterations; ++iteration) {
    ROAM_ASSIGN_OR_RETURN(const Vector product, a(direction));
    const double curvature = Dot(direction, product);
    if (squared == 0 || curvature <= 0) break;
    const double step = squared / curvature;
    for (size_t i = 0; i < b.size(); ++i) {
      solution[i] += step * direction[i];
      residual[i] -= step * product[i];
    }
    const double next_squared = Dot(residual, residual);
    for (size_t i = 0; i < b.size(); ++i)
      direction[i] = residual[i] + next_squared / squared * direction[i];
    squared = next_squared;
  }
  return solution;
}

}  // namespace roam
