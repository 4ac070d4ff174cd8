#include "tabular/trial/markov_search.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

#include "tabular/trial/exact.h"

namespace roam::tabular {
namespace {

// The search recurses once for each.
constexpr int64_t kMaxDecisions = 5000;
// What entering a layer costs beyond its nodes, in nodes.
constexpr int kLayerCost = 50;

using Actions = std::vector<std::vector<int>>;

HistoryGraph::Rule RuleOf(const HistoryGraph& graph, const Actions& actions) {
  return [&](int step, int node, int action) {
    return actions[step][graph.state(step, node)] == action ? 1 : 0;
  };
}

// For one threshold. Its first dive is greedy, and happens whatever the budget.
class Search {
 public:
  Search(const HistoryGraph& graph, double threshold, int64_t budget)
      : graph_(graph),
        values_(graph.BestValues(threshold)),
        budget_(budget),
        actions_(graph.last(), std::vector<int>(graph.trials().mdp().states())) {
    Enter(0, graph.start());
  }

  double utility() const { return utility_; }
  const Actions& best() const { return best_; }
  int64_t budget_left() const { return budget_; }
  bool proven() const { return proven_; }

 private:
  // For each state that has mass, what each action would lose against the bound.
  using Losses = std::map<int, Vector>;

  void Enter(int step, const Vector& masses) {
    budget_ -= graph_.size(step) + kLayerCost;
    const double bound = Dot(masses, values_[step]);
    if (step == graph_.last()) {
      utility_ = bound;
      best_ = actions_;
      return;
    }
    const int actions = graph_.trials().mdp().actions();
    Losses losses;
    for (int node = 0; node < graph_.size(step); ++node) {
      if (masses[node] == 0) continue;
      Vector& own = losses.try_emplace(graph_.state(step, node), actions).first->second;
      for (int action = 0; action < actions; ++action) {
        own[action] += masses[node] * (values_[step][node] -
                                       graph_.Expected(step, node, action, values_[step + 1]));
      }
    }
    double unavoidable = 0;
    for (auto& [state, own] : losses) {
      const double least = std::ranges::min(own);
      for (double& loss : own) loss -= least;
      unavoidable += least;
    }
    Choose(step, masses, losses.begin(), losses.end(), bound - unavoidable);
  }

  void Choose(int step, const Vector& masses, Losses::const_iterator open,
              Losses::const_iterator end, double bound) {
    if (open == end) {
      Enter(step + 1, graph_.Advance(step, masses, RuleOf(graph_, actions_)));
      return;
    }
    const auto& [state, losses] = *open;
    std::vector<int> order(losses.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int action) { return losses[action]; });
    for (const int action : order) {
      if (bound - losses[action] <= utility_ + kScoreResolution) return;
      if (budget_ <= 0 && !best_.empty()) {
        proven_ = false;
        return;
      }
      actions_[step][state] = action;
      Choose(step, masses, std::next(open), end, bound - losses[action]);
    }
  }

  const HistoryGraph& graph_;
  std::vector<Vector> values_;
  int64_t budget_;
  Actions actions_;
  Actions best_;
  double utility_ = -std::numeric_limits<double>::infinity();
  bool proven_ = true;
};

}  // namespace

std::optional<MarkovOptimum> SearchMarkovPolicies(const HistoryGraph& graph, int64_t budget) {
  if (int64_t{graph.last()} * graph.trials().mdp().states() > kMaxDecisions) return std::nullopt;
  bool proven = true;
  // Half of the budget goes to choosing the threshold.
  int64_t left = budget / 2;
  const double threshold = BestThreshold(graph, [&](double tried) {
    const Search search(graph, tried, left);
    left = search.budget_left();
    proven = proven && search.proven();
    return search.utility();
  });
  const Search search(graph, threshold, budget / 2 + std::max<int64_t>(left, 0));
  return MarkovOptimum{.performance = graph.Evaluate(RuleOf(graph, search.best())),
                       .proven = proven && search.proven(),
                       .actions = search.best()};
}

}  // namespace roam::tabular
