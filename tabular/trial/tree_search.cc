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
    if (const double hope = arm.mean + bonus / std::sqrt(arm.tries); hope > most) {
      most = hope;
      best = action;
    }
  }
  return best;
}

void TreeSearch::Simulate(Walk& walk, Rng& rng) {
  path_.clear();
  for (bool in_tree = true; !walk.over();) {
    if (!in_tree || !walk.deciding()) {
      walk.Step(AnyAction(rng), rng);
      continue;
    }
    const auto [place, added] = numbers_.try_emplace(walk.key(), nodes_.size());
    if (added) {
      nodes_.push_back({.first_arm = std::ssize(arms_)});
      arms_.resize(arms_.size() + actions_);
      in_tree = false;
    }
    path_.emplace_back(place->second, Select(nodes_[place->second], rng));
    walk.Step(path_.back().second, rng);
  }
  const double utility = threshold_ ? trials_.Utility(walk.score(), *threshold_) : walk.score();
  for (const auto& [number, action] : path_) {
    Node& node = nodes_[number];
    node.least = node.tries == 0 ? utility : std::min(node.least, utility);
    node.most = node.tries == 0 ? utility : std::max(node.most, utility);
    ++node.tries;
    Arm& arm = arms_[node.first_arm + action];
    arm.mean += (utility - arm.mean) / ++arm.tries;
  }
}

int TreeSearch::Choose(Walk& walk, int simulations, Rng& rng) {
  if (!walk.deciding()) return 0;
  if (arms_.size() > kMaxKeptArms) {
    numbers_.clear();
    nodes_.clear();
    arms_.clear();
  }
  const int size = walk.size();
  for (int i = 0; i < simulations; ++i) {
    Simulate(walk, rng);
    walk.Rewind(size);
  }
  const auto arms = std::span(arms_).subspan(nodes_[numbers_[walk.key()]].first_arm, actions_);
  const auto rank = [](const Arm& arm) { return std::pair(arm.tries, arm.mean); };
  return static_cast<int>(std::ranges::max_element(arms, {}, rank) - arms.begin());
}

}  // namespace roam::tabular
