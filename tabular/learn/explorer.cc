#include "tabular/learn/explorer.h"

#include <algorithm>
#include <utility>

#include "core/base/status.h"
#include "tabular/chain/distribution.h"
#include "tabular/solve/planners.h"

namespace roam::tabular {
namespace {

// As a share of the greatest value that the rewards allow.
constexpr double kPlanningTolerance = 1e-4;
// As a share of the uniform probability.
constexpr double kSmoothing = 1e-3;

}  // namespace

const std::vector<std::string>& BaselineNames() {
  static const std::vector<std::string> kNames = {"maxent", "count-based", "random"};
  return kNames;
}

std::string ExplorerOptions::Label() const {
  if (strategy == Strategy::kMaxEnt) return "MaxEnt";
  if (strategy == Strategy::kCountBased) return "CountBased";
  if (strategy == Strategy::kRandom) return "Random";
  return absl::StrCat("IDE3AL (", MethodNames()[static_cast<int>(program.method)], ")");
}

Explorer::Explorer(const FiniteMdp& mdp, ExplorerOptions options) : options_(std::move(options)) {
  Become(Policy::Uniform(mdp));
}

void Explorer::Become(Policy policy) {
  policies_ = {std::move(policy)};
  weights_ = {1};
  true_pairs_.clear();
}

Policy Explorer::Greedy(const FiniteMdp& model, const Vector& rewards) {
  const auto [least, most] = std::ranges::minmax(rewards);
  const double tolerance = kPlanningTolerance * std::max(-least, most) / (1 - kPlanningGamma);
  Plan plan = ValueIteration(model, rewards, kPlanningGamma, tolerance, std::move(values_));
  values_ = std::move(plan.values);
  return plan.policy.WithFloor(options_.program.xi / model.actions());
}

absl::Status Explorer::AddMaxEntMember(const TransitionCounts& counts, const FiniteMdp& model) {
  if (believed_.empty()) {
    ROAM_ASSIGN_OR_RETURN(believed_, StateDistribution(model, policies_[0], kPlanningGamma));
  }
  const double smoothing = kSmoothing / model.states();
  Vector rewards = PerPair(model, EntropyGradient(believed_, smoothing));
  const double greatest = EntropyGradient({0}, smoothing)[0];
  for (int pair = 0; pair < model.pairs(); ++pair) {
    if (!counts.tried(pair)) rewards[pair] = greatest;
  }
  Policy member = Greedy(model, rewards);
  ROAM_ASSIGN_OR_RETURN(const Vector visited, StateDistribution(model, member, kPlanningGamma));

  // This step also makes the estimates from early, poor models fade.
  const double step = 2.0 / (updates_ + 2);
  for (size_t i = 0; i < visited.size(); ++i) believed_[i] += step * (visited[i] - believed_[i]);
  for (double& weight : weights_) weight *= 1 - step;
  const size_t place = std::ranges::find(policies_, member) - policies_.begin();
  if (place == policies_.size()) policies_.push_back(std::move(member));
  weights_.resize(policies_.size());
  weights_[place] += step;
  return absl::OkStatus();
}

absl::Status Explorer::Update(const TransitionCounts& counts) {
  if (options_.strategy == Strategy::kRandom) return absl::OkStatus();
  ++updates_;
  const FiniteMdp model = counts.Estimate(untried());
  if (options_.strategy == Strategy::kMaxEnt) return AddMaxEntMember(counts, model);
  if (options_.strategy == Strategy::kIdeal) {
    ROAM_ASSIGN_OR_RETURN(Solution solution, Solve(model, options_.program));
    Become(std::move(solution.policy));
    return absl::OkStatus();
  }
  Vector bonuses(model.states());
  for (int state = 0; state < model.states(); ++state) {
    bonuses[state] = 1 / static_cast<double>(1 + counts.visits(state));
  }
  Become(Greedy(model, PerPair(model, bonuses)));
  return absl::OkStatus();
}

absl::StatusOr<Vector> Explorer::PairsIn(const FiniteMdp& mdp) {
  Vector pairs(mdp.pairs());
  for (size_t i = 0; i < policies_.size(); ++i) {
    if (i == true_pairs_.size()) {
      ROAM_ASSIGN_OR_RETURN(const Vector states, StateDistribution(mdp, policies_[i]));
      true_pairs_.push_back(PairDistribution(states, policies_[i]));
    }
    for (int pair = 0; pair < mdp.pairs(); ++pair)
      pairs[pair] += weights_[i] * true_pairs_[i][pair];
  }
  return pairs;
}

}  // namespace roam::tabular
