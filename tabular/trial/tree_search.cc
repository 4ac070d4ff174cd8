#include "tabular/trial/tree_search.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <utility>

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
    if (arm.exact) continue;
    if (const double hope = arm.value + bonus / std::sqrt(arm.tries); hope > most) {
      most = hope;
      best = action;
    }
  }
  return best;
}

int TreeSearch::BestAction(const Node& node) const {
  const auto arms = std::span(arms_).subspan(node.first_arm, actions_);
  // An exact arm is not tried again, so the counts then say nothing.
  const bool by_value = std::ranges::any_of(arms, &Arm::exact);
  const auto rank = [by_value](const Arm& arm) {
    return std::pair(by_value ? std::min(arm.tries, 1.0) : arm.tries, arm.value);
  };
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

void TreeSearch::BackUp(int number, int action, double utility) {
  Node& node = nodes_[number];
  node.least = node.tries == 0 ? utility : std::min(node.least, utility);
  node.most = node.tries == 0 ? utility : std::max(node.most, utility);
  ++node.tries;
  const auto arms = std::span(arms_).subspan(node.first_arm, actions_);
  Arm& arm = arms[action];
  arm.value += (utility - arm.value) / ++arm.tries;

  double sum = 0;
  double known = 0;
  for (int edge = arm.last_edge; edge >= 0; edge = edges_[edge].earlier) {
    const std::optional<double>& exact = nodes_[edges_[edge].child].exact;
    if (!exact) return;
    sum += edges_[edge].chance * *exact;
    known += edges_[edge].chance;
  }
  if (arm.last_edge < 0 || known < 1 - kScoreResolution) return;
  arm.value = sum;
  arm.exact = true;
  if (std::ranges::all_of(arms, &Arm::exact)) node.exact = arms[BestAction(node)].value;
}

void TreeSearch::Simulate(Walk& walk, Rng& rng) {
  path_.clear();
  int number = NodeOf(walk);
  for (bool in_tree = true; in_tree && !walk.over() && !nodes_[number].exact;) {
    in_tree = nodes_[number].tries > 0;
    const int action = Select(nodes_[number], rng);
    path_.emplace_back(number, action);
    walk.Step(action, rng);
    const int child = NodeOf(walk);
    Link(arms_[nodes_[number].first_arm + action], child, walk.LastChance(action));
    number = child;
  }
  const auto finish = [&] {
    while (!walk.over()) walk.Step(AnyAction(rng), rng);
    return threshold_ ? trials_.Utility(walk.score(), *threshold_) : walk.score();
  };
  std::optional<double>& exact = nodes_[number].exact;
  if (walk.over()) exact = finish();
  const double utility = exact ? *exact : finish();
  for (; !path_.empty(); path_.pop_back()) BackUp(path_.back().first, path_.back().second, utility);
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
  const int root = NodeOf(walk);
  for (int i = 0; i < simulations && !nodes_[root].exact; ++i) {
    Simulate(walk, rng);
    walk.Rewind(size);
  }
  return BestAction(nodes_[root]);
}

}  // namespace roam::tabular
