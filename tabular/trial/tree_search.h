#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "tabular/trial/history_key.h"
#include "tabular/trial/trial.h"

namespace roam::tabular {

// A history under way.
class Walk {
 public:
  // Draws the start. `trials` must outlive the walk.
  Walk(const Trials& trials, Rng& rng);

  int state() const { return states_.back(); }
  int size() const { return static_cast<int>(states_.size()); }
  bool over() const { return size() == trials_.total(); }
  // False at the end of a trial, where the action has no effect.
  bool deciding() const { return !trials_.Restarts(size() - 1); }
  double score() const { return scores_.back(); }
  HistoryKey key() const { return keys_.back().At(state()); }
  // The probability that the last step, had it been of `action`, led where it did.
  double LastChance(int action) const;

  void Step(int action, Rng& rng);
  // Takes back all but the first `kept` states.
  void Rewind(int kept);

 private:
  void Visit(int state);

  const Trials& trials_;
  std::vector<int> visits_;
  std::vector<int> states_;
  // Before the first state, and after each.
  Vector scores_ = {0};
  std::vector<HistoryKey> keys_ = {{}};
};

// Monte-Carlo tree search (thesis 5.6): UCT with uniform rollouts. Histories with the same counts
// and last state share a node, and the tree is kept from one step of a walk to the next.
// Once all that can follow an action has been seen, its exact value replaces the noisy mean.
class TreeSearch {
 public:
  // Maximises the mean Utility() at `threshold`, or without one the mean score.
  TreeSearch(const Trials& trials, std::optional<double> threshold)
      : trials_(trials), actions_(trials.mdp().actions()), threshold_(threshold) {}

  // The action that looks best after `simulations` continuations of `walk`, which ends up as it
  // was.
  int Choose(Walk& walk, int simulations, Rng& rng);

 private:
  struct Node {
    int64_t first_arm = 0;
    double tries = 0;
    std::optional<double> exact = {};
    double least = 0;  // Of the utilities seen from here.
    double most = 0;
  };
  struct Arm {
    double tries = 0;
    double value = 0;  // The mean utility, until it is exact.
    bool exact = false;
    int last_edge = -1;
  };
  // An outcome of an arm that has been seen.
  struct Edge {
    int child = 0;
    int earlier = -1;  // The arm's edge before this one.
    double chance = 0;
  };

  // Adds the node if it is new.
  int NodeOf(const Walk& walk);
  void Link(Arm& arm, int child, double chance);
  void Simulate(Walk& walk, Rng& rng);
  void BackUp(int number, int action, double utility);
  int BestAction(const Node& node) const;
  int Select(const Node& node, Rng& rng) const;
  int AnyAction(Rng& rng) const { return static_cast<int>(rng.Uniform() * actions_); }

  const Trials& trials_;
  int actions_;
  std::optional<double> threshold_;
  absl::flat_hash_map<HistoryKey, int> numbers_;
  std::vector<Node> nodes_;
  std::vector<Arm> arms_;
  std::vector<Edge> edges_;
  std::vector<std::pair<int, int>> path_;  // Nodes and actions.
};

}  // namespace roam::tabular
