#include "tabular/trial/tree_search.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <tuple>

namespace roam::tabular {
namespace {

// In units of the spread of a node's utilities, which shrinks as the trial nears its end.
constexpr double kExploration = 0.7;
// Beyond this, a step starts with an empty tree.
constexpr size_t kMaxKeptArms = 4'000'000;

}  // namespace

Walk::Walk(const Trials& trials, Rng& rng) : trials_(trials), visits_(trials.mdp().states()) {
  Visit(trials.mdp().DrawStart(rng));
}

void Walk::Visit(int state) {
  states_.push_back(state);
  scores_.push_back(scores_.back() + trials_.Gain(state, visits_[state]++));
  keys_.push_back(keys_.back().With(state));
}

void Walk::Step(int action, Rng& rng) {
  const FiniteMdp& mdp = trials_.mdp();
  Visit(deciding() ? mdp.DrawNext(state(), action, rng) : mdp.DrawStart(rng));
}

double Walk::LastChance(int action) const {
  const FiniteMdp& mdp = trials_.mdp();
  if (trials_.Restarts(size() - 2)) return mdp.initial()[state()];
  const std::span<const Successor> row = mdp.Successors(states_[size() - 2], action);
  return std::ranges::lower_bound(row, state(), {}, &Successor::state)->probability;
}

void Walk::Rewind(int kept) {
  for (; size() > kept; states_.pop_back()) --visits_[state()];
  scores_.resize(kept + 1);
  keys_.resize(kept + 1);
}

int TreeSearch::Select(const Node& node, Rng& rng) const {
  // While all utilities are equal, any spread makes the actions take turns.
  const double spread = node.most > node.least + kScoreResolution ? node.most - node.least : 1;
  const double bonus = kExploration * spread * std::sqrt(std::log(node.tries + 1));
  int best = 0;
  double most = -std::numeric_limits<double>::infinity();
  for (int i = 0, first = AnyAction(rng); i < actions_; ++i) {
    const int action = (first + i) % actions_;
    const Arm& arm = arms_[node.first_arm + action];
    if (arm.tries == 0) return action;
    if (const double hope = arm.value + bonus / std::sqrt(arm.tries); hope > most) {
      most = hope;
      best = action;
    }
  }
  return best;
}

int TreeSearch::BestAction(const Node& node) const {
  const auto arms = std::span(arms_).subspan(node.first_arm, actions_);
  const auto rank = [](const Arm& arm) { return std::tuple(arm.tries > 0, arm.value, arm.tries); };
  return static_cast<int>(std::ranges::max_element(arms, {}, rank) - arms.begin());
}

int TreeSearch::NodeOf(const Walk& walk) {
  const auto [place, added] = numbers_.try_emplace(walk.key(), nodes_.size());
  if (added) {
    nodes_.push_back({.first_arm = std::ssize(arms_)});
    arms_.resize(arms_.size() + actions_);
  }
  return place->second;
}

void TreeSearch::Link(Arm& arm, int child, double chance) {
  for (int edge = arm.last_edge; edge >= 0; edge = edges_[edge].earlier) {
    if (edges_[edge].child == child) return;
  }
  edges_.push_back({.child = child, .earlier = arm.last_edge, .chance = chance});
  arm.last_edge = static_cast<int>(edges_.size()) - 1;
}

void TreeSearch::BackUp(int number, int action) {
  Node& node = nodes_[number];
  Arm& arm = arms_[node.first_arm + action];
  double sum = 0;
  double seen = 0;
  for (int edge = arm.last_edge; edge >= 0; edge = edges_[edge].earlier) {
    sum += edges_[edge].chance * nodes_[edges_[edge].child].value;
    seen += edges_[edge].chance;
  }
  arm.value = sum / seen;
  ++arm.tries;
  node.value = arms_[node.first_arm + BestAction(node)].value;
}

void TreeSearch::Simulate(Walk& walk, Rng& rng) {
  path_.clear();
  int leaf = NodeOf(walk);
  do {
    const int action = walk.deciding() ? Select(nodes_[leaf], rng) : 0;
    path_.emplace_back(leaf, action);
    walk.Step(action, rng);
    const int child = NodeOf(walk);
    Link(arms_[nodes_[leaf].first_arm + action], child, walk.LastChance(action));
    leaf = child;
  } while (nodes_[leaf].tries > 0 && !walk.over());
  while (!walk.over()) walk.Step(AnyAction(rng), rng);

  const double utility = threshold_ ? trials_.Utility(walk.score(), *threshold_) : walk.score();
  const auto count = [utility](Node& node) {
    node.least = node.tries == 0 ? utility : std::min(node.least, utility);
    node.most = node.tries == 0 ? utility : std::max(node.most, utility);
    ++node.tries;
  };
  count(nodes_[leaf]);
  nodes_[leaf].value = utility;
  for (; !path_.empty(); path_.pop_back()) {
    count(nodes_[path_.back().first]);
    BackUp(path_.back().first, path_.back().second);
  }
}

int TreeSearch::Choose(Walk& walk, int simulations, Rng& rng) {
  if (!walk.deciding()) return 0;
  if (arms_.size() > kMaxKeptArms) {
    numbers_.clear();
    nodes_.clear();
    arms_.clear();
    edges_.clear();
  }
  const int size = walk.size();
  for (int i = 0; i < simulations; ++i) {
    Simulate(walk, rng);
    walk.Rewind(size);
  }
  return BestAction(nodes_[NodeOf(walk)]);
}

}  // namespace roam::tabular
