#include "tabular/solve/interior_point.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <utility>

#include "core/base/status.h"
#include "tabular/chain/policy.h"
#include "tabular/solve/newton_system.h"

namespace roam::tabular {
namespace {

constexpr int kMaxIterations = 300;
constexpr int kPatience = 10;
constexpr double kTargetError = 1e-9;
constexpr double kAcceptedError = 1e-6;
// An optimum may split the states into sets with no flow between them. A policy then keeps their
// shares only through the trickle that the barrier leaves, so the barrier stops here, and the flows
// are balanced far more finely than that.
constexpr double kLeastBarrier = 5e-10;
constexpr double kImbalanceWeight = 1e5;
// The barrier must fall this far below a tie weight for the weight to decide.
constexpr double kTieMargin = 1e-8;
// Stands in for a tie weight's curvature, to keep the Newton system within reach of double
// precision. It shortens the steps but does not move the optimum.
constexpr double kDamping = 1e-5;
constexpr double kBoundaryShare = 0.99;

// t ln sum exp(v / t), which is the maximum at t = 0.
double SoftMaximum(std::span<const double> values, double temperature) {
  const double most = std::ranges::max(values);
  if (temperature == 0) return most;
  double sum = 0;
  for (const double value : values) sum += std::exp((value - most) / temperature);
  return most + temperature * std::log(sum);
}

// The share of `change` after which `values` would first touch zero, if that is below `limit`.
double Reach(const Vector& values, const Vector& change, double limit) {
  for (size_t i = 0; i < values.size(); ++i) {
    if (change[i] < 0) limit = std::min(limit, -values[i] / change[i]);
  }
  return limit;
}

// Minimises the negated objective f: gradient f(x) = A'y + z, A x = b, and x z falls to zero.
class InteriorPoint {
 public:
  InteriorPoint(const FlowProblem& problem, const FlowObjective& objective)
      : problem_(problem),
        objective_(objective),
        system_(problem),
        x_(problem.variables, 1.0 / problem.variables),
        y_(problem.b.size()),
        z_(problem.variables, 1) {
    Measure();
  }

  const FlowSolution& solution() const { return solution_; }

  double Error() const {
    return std::max(std::abs(solution_.bound - solution_.value), kImbalanceWeight * imbalance_);
  }
  bool TiesDecided() const {
    return objective_.tie_weight == 0 || Dot(x_, z_) < kTieMargin * objective_.tie_weight;
  }

  // False if the linear algebra broke down.
  bool Advance() {
    const size_t n = x_.size();
    Vector slack(n);
    const double damping = objective_.tie_weight > 0 ? objective_.tie_weight : kDamping;
    for (size_t i = 0; i < n; ++i) slack[i] = x_[i] / (z_[i] + damping);
    if (!system_.Factorise(std::move(slack), curvatures_)) return false;

    const Direction predictor = Towards(Vector(n));
    const double reach = Reach(x_, predictor.dx, Reach(z_, predictor.dz, 1));
    const double barrier = Dot(x_, z_);
    double predicted = 0;
    double unsettled = 0;
    for (size_t i = 0; i < n; ++i) {
      predicted += (x_[i] + reach * predictor.dx[i]) * (z_[i] + reach * predictor.dz[i]);
      unsettled += x_[i] * std::abs(dual_residual_[i]);
    }
    // The logarithm makes Newton steps inexact, so the barrier must not outrun the residuals.
    const double least = objective_.tie_weight == 0 ? kLeastBarrier : 0;
    const double target = std::max({barrier * std::pow(predicted / barrier, 3),
                                    std::min(barrier / 2, unsettled / 100), least});
    Vector products(n, target / static_cast<double>(n));
    for (size_t i = 0; i < n && target > least; ++i) {
      products[i] -= reach * predictor.dx[i] * predictor.dz[i];
    }

    const Direction step = Towards(products);
    const double length =
        kBoundaryShare * Reach(x_, step.dx, Reach(z_, step.dz, 1 / kBoundaryShare));
    for (size_t i = 0; i < n; ++i) {
      x_[i] += length * step.dx[i];
      z_[i] += length * step.dz[i];
    }
    for (size_t i = 0; i < y_.size(); ++i) y_[i] += length * step.dy[i];
    ++solution_.iterations;
    Measure();
    return std::isfinite(solution_.bound - solution_.value + imbalance_);
  }

 private:
  struct Direction {
    Vector dx;
    Vector dy;
    Vector dz;
  };

  // The Newton step towards x z = `products`.
  Direction Towards(const Vector& products) const {
    Vector dz(x_.size());
    Vector h(x_.size());
    for (size_t i = 0; i < h.size(); ++i) {
      dz[i] = products[i] / x_[i] - z_[i];
      h[i] = dz[i] - dual_residual_[i];
    }
    auto [dx, dy] = system_.Solve(h, primal_residual_);
    for (size_t i = 0; i < h.size(); ++i) dz[i] -= z_[i] * dx[i] / x_[i];
    return {.dx = std::move(dx), .dy = std::move(dy), .dz = std::move(dz)};
  }

  void Measure() {
    const auto& [weight, rewards, tie_weight] = objective_;
    solution_.x = x_;
    solution_.advantages = problem_.TransposeTimes(y_);
    solution_.value = 0;
    curvatures_.clear();
    dual_residual_.resize(x_.size());
    Vector best_of_state;
    double transit_gain = 0;
    for (const FlowProblem::Block& block : problem_.blocks) {
      if (block.transit()) {
        curvatures_.push_back(0);
        for (int i = block.first; i < block.first + block.size(); ++i) {
          dual_residual_[i] = -solution_.advantages[i] - z_[i];
          // At the optimum no transit has an advantage. Until then, it loosens the bound.
          transit_gain += std::max(1.0, x_[i]) * std::max(0.0, solution_.advantages[i]);
        }
        continue;
      }
      const auto own = std::span(x_).subspan(block.first, block.size());
      const double mass = std::accumulate(own.begin(), own.end(), 0.0);
      curvatures_.push_back(weight / mass);
      const double reward = rewards.empty() ? 0 : rewards[block.state];
      solution_.value += mass * (reward - weight * std::log(mass)) + tie_weight * Entropy(own);
      for (int i = block.first; i < block.first + block.size(); ++i) {
        dual_residual_[i] = weight * (std::log(mass) + 1) + tie_weight * (std::log(x_[i]) + 1) -
                            reward - solution_.advantages[i] - z_[i];
      }
      const auto advantages = std::span(solution_.advantages).subspan(block.first, block.size());
      best_of_state.push_back(reward + SoftMaximum(advantages, tie_weight));
    }
    // Every feasible x is a distribution, and over those the Lagrangian has this maximum.
    solution_.bound =
        SoftMaximum(best_of_state, weight + tie_weight) - Dot(problem_.b, y_) + transit_gain;

    primal_residual_ = problem_.Times(x_);
    imbalance_ = 0;
    for (size_t i = 0; i < y_.size(); ++i) {
      primal_residual_[i] = problem_.b[i] - primal_residual_[i];
      imbalance_ += std::abs(primal_residual_[i]);
    }
  }

  const FlowProblem& problem_;
  const FlowObjective& objective_;
  NewtonSystem system_;
  Vector x_;
  Vector y_;
  Vector z_;

  Vector curvatures_;  // By block.
  Vector primal_residual_;
  Vector dual_residual_;
  double imbalance_ = 0;
  FlowSolution solution_;
};

}  // namespace

absl::StatusOr<FlowSolution> Maximise(const FlowProblem& problem, const FlowObjective& objective,
                                      const std::stop_token& stop) {
  InteriorPoint point(problem, objective);
  FlowSolution best;
  double least_error = std::numeric_limits<double>::infinity();
  for (int iteration = 1; iteration <= kMaxIterations && point.Advance(); ++iteration) {
    if (stop.stop_requested()) return Interrupted();
    if (point.Error() < std::max(least_error, kTargetError)) {
      least_error = point.Error();
      best = point.solution();
      if (least_error < kTargetError && point.TiesDecided()) break;
    }
    if (least_error < kAcceptedError && iteration > best.iterations + kPatience) break;
  }
  if (least_error < kAcceptedError) return best;
  return absl::InternalError(
      absl::StrCat("the interior-point method stalled at an error of ", least_error,
                   "; a floor on the actions (--xi) or a discount makes the problem easier"));
}

}  // namespace roam::tabular
