#include "tabular/solve/solve.h"

#include <algorithm>
#include <utility>

#include "core/base/status.h"
#include "tabular/solve/dual.h"

namespace roam::tabular {
namespace {

// Lets 1 / actions and 1 / states be typed as the messages print them.
constexpr double kTypingError = 1e-5;

}  // namespace

const std::vector<std::string>& MethodNames() {
  static const std::vector<std::string> kNames = {"infinity", "frobenius", "column-sum", "dual",
                                                  "maxent"};
  return kNames;
}

absl::Status SolveOptions::Validate(const FiniteMdp& mdp) const {
  if (const bool valid = xi >= 0 && xi * mdp.actions() <= 1 + kTypingError; !valid) {
    return BadInput("--xi is ", xi, "; expected 0 to 1/|A| = ", 1.0 / mdp.actions(),
                    ", since each of the ", mdp.actions(), " actions gets at least that");
  }
  if (const bool valid = zeta <= 1 && zeta * mdp.states() >= 1 - kTypingError; !valid) {
    return BadInput("--zeta is ", zeta, "; expected 1/|S| = ", 1.0 / mdp.states(), " to 1, since ",
                    mdp.states(), " entries of at most that must sum to 1");
  }
  if (const bool valid = !gamma || (*gamma >= 0 && *gamma < 1); !valid) {
    return BadInput("--gamma is ", gamma.value_or(0), "; expected at least 0 and below 1. Leave ",
                    "it out for the stationary distribution");
  }
  if (gamma && method != Method::kDual && method != Method::kMaxEnt) {
    return BadInput("--gamma: only dual and maxent take a discount; ",
                    MethodNames()[static_cast<int>(method)], " is for the stationary distribution");
  }
  if (const bool valid = maxent_tolerance >= 0; !valid) {
    return BadInput("--tolerance is ", maxent_tolerance, "; expected at least 0");
  }
  return absl::OkStatus();
}

absl::StatusOr<Solution> Solve(const FiniteMdp& mdp, const SolveOptions& options) {
  ROAM_RETURN_IF_ERROR(options.Validate(mdp));
  const double xi = std::min(options.xi, 1.0 / mdp.actions());
  if (options.method == Method::kDual) {
    ROAM_ASSIGN_OR_RETURN(DualOptimum dual,
                          SolveDual(mdp, {.xi = xi, .gamma = options.gamma, .stop = options.stop}));
    return Solution{.objective = dual.objective,
                    .policy = std::move(dual.policy),
                    .optimal = dual.optimal,
                    .upper_bound = dual.objective + dual.gap,
                    .gap = dual.gap,
                    .iterations = dual.iterations};
  }
  if (options.method == Method::kMaxEnt) {
    ROAM_ASSIGN_OR_RETURN(MaxEntOptimum found,
                          SolveMaxEnt(mdp, {.xi = xi,
                                            .gamma = options.gamma,
                                            .iterations = options.iterations,
                                            .tolerance = options.maxent_tolerance,
                                            .stop = options.stop}));
    const double bound = found.entropy + found.gap;
    return Solution{.objective = found.policy_entropy,
                    .policy = std::move(found.policy),
                    .optimal = bound - found.policy_entropy <= options.maxent_tolerance + kAttained,
                    .upper_bound = bound,
                    .gap = found.gap,
                    .iterations = found.iterations,
                    .mixture = std::move(found.mixture)};
  }
  const auto solver = options.method == Method::kInfinity    ? SolveInfinity
                      : options.method == Method::kFrobenius ? SolveFrobenius
                                                             : SolveColumnSum;
  ROAM_ASSIGN_OR_RETURN(SurrogateOptimum optimum,
                        solver(mdp, {.xi = xi,
                                     .zeta = std::max(options.zeta, 1.0 / mdp.states()),
                                     .tolerance = options.frobenius_tolerance,
                                     .stop = options.stop}));
  return Solution{.objective = optimum.objective, .policy = std::move(optimum.policy)};
}

}  // namespace roam::tabular
