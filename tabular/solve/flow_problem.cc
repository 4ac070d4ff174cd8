#include "tabular/solve/flow_problem.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

namespace roam::tabular {
namespace {

std::vector<bool> ReachablePairs(const FiniteMdp& mdp) {
  const std::vector<int> steps = StepsFromStart(mdp);
  std::vector<bool> allowed(mdp.pairs());
  for (int pair = 0; pair < mdp.pairs(); ++pair) allowed[pair] = steps[pair / mdp.actions()] >= 0;
  return allowed;
}

// The balances of an end component add up to nothing, so one must go. Dropping that of a state
// with little mass would leave the rest nearly dependent.
std::vector<bool> RedundantBalances(const FiniteMdp& mdp, const EndComponents& ends) {
  Vector inflow(mdp.states());
  for (int pair = 0; pair < mdp.pairs(); ++pair) {
    if (!ends.allowed[pair]) continue;
    for (const auto& [next, share] : mdp.Successors(pair / mdp.actions(), pair % mdp.actions())) {
      inflow[next] += share;
    }
  }
  std::map<int, int> busiest;
  for (int state = 0; state < mdp.states(); ++state) {
    int& best = busiest.try_emplace(ends.component[state], state).first->second;
    if (inflow[state] > inflow[best]) best = state;
  }
  std::vector<bool> redundant(mdp.states());
  for (const auto& [component, state] : busiest) redundant[state] = true;
  return redundant;
}

// Gathers a block's part of A. A row of -1 stands for one that was dropped.
class Columns {
 public:
  explicit Columns(FlowProblem::Block& block) : block_(block) {}

  void Add(int row, int column, double value) {
    if (row >= 0) entries_.try_emplace(row, block_.size()).first->second[column] += value;
  }

  void Store() {
    block_.columns.resize(block_.size());
    for (const auto& [row, values] : entries_) {
      block_.rows.push_back(row);
      for (int i = 0; i < block_.size(); ++i) block_.columns[i].push_back(values[i]);
    }
  }

 private:
  FlowProblem::Block& block_;
  std::map<int, Vector> entries_;
};

void FillBalances(const FiniteMdp& mdp, double gamma, const std::vector<int>& row_of, int total_row,
                  FlowProblem::Block& block) {
  Columns columns(block);
  for (int i = 0; i < block.size(); ++i) {
    columns.Add(total_row, i, 1);
    columns.Add(row_of[block.state], i, 1 - gamma);
    for (const auto& [next, probability] : mdp.Successors(block.state, block.actions[i])) {
      if (next == block.state) continue;
      columns.Add(row_of[block.state], i, gamma * probability);
      columns.Add(row_of[next], i, -gamma * probability);
    }
  }
  columns.Store();
}

// `node_of` has the row of each state's end component.
void FillTransit(const FiniteMdp& mdp, const std::vector<int>& node_of, FlowProblem::Block& block) {
  Columns columns(block);
  const int own = node_of[block.state];
  for (int i = 0; i < block.size(); ++i) {
    auto outside =
        mdp.Successors(block.state, block.actions[i]) |
        std::views::filter([&](const Successor& to) { return node_of[to.state] != own; });
    double& exit = block.exits.emplace_back();
    for (const Successor& next : outside) exit += next.probability;
    columns.Add(own, i, 1);
    for (const Successor& next : outside) {
      columns.Add(node_of[next.state], i, -next.probability / exit);
    }
  }
  columns.Store();
}

}  // namespace

FlowProblem::FlowProblem(const FiniteMdp& mdp, double gamma) {
  std::vector<int> row_of(mdp.states(), -1);
  for (const Block& block : AddBlocks(mdp, ReachablePairs(mdp))) {
    row_of[block.state] = AddRow((1 - gamma) * mdp.initial()[block.state]);
  }
  for (Block& block : blocks) FillBalances(mdp, gamma, row_of, -1, block);
}

FlowProblem::FlowProblem(const FiniteMdp& mdp, const EndComponents& ends,
                         const std::vector<Fate>& fates) {
  const auto fate_of = [&](int pair) { return fates[ends.component[pair / mdp.actions()]]; };
  std::vector<bool> usable(mdp.pairs());
  for (int pair = 0; pair < mdp.pairs(); ++pair) {
    usable[pair] = ends.allowed[pair] || fate_of(pair) != Fate::kStay;
  }
  const std::vector<int> steps = StepsFromStart(mdp, usable);
  std::vector<bool> recurring(mdp.pairs());
  std::vector<bool> passing(mdp.pairs());
  std::set<int> destinations;
  for (int pair = 0; pair < mdp.pairs(); ++pair) {
    if (steps[pair / mdp.actions()] < 0) continue;
    recurring[pair] = ends.allowed[pair] && fate_of(pair) != Fate::kLeave;
    passing[pair] = !ends.allowed[pair] && usable[pair];
    if (recurring[pair]) destinations.insert(ends.component[pair / mdp.actions()]);
  }

  // What starts in a node or enters it, stays there or leaves.
  const bool one_node = destinations.size() == 1;
  std::vector<int> node_of(mdp.states(), one_node ? AddRow(1) : -1);
  std::map<int, int> nodes;
  for (int state = 0; state < mdp.states() && !one_node; ++state) {
    if (steps[state] < 0) continue;
    const auto [node, added] = nodes.try_emplace(ends.component[state]);
    if (added) node->second = AddRow(0);
    node_of[state] = node->second;
    b[node->second] += mdp.initial()[state];
  }

  const std::vector<bool> redundant = RedundantBalances(mdp, ends);
  std::vector<int> row_of(mdp.states(), -1);
  for (const Block& block : AddBlocks(mdp, recurring)) {
    if (!redundant[block.state]) row_of[block.state] = AddRow(0);
  }
  for (Block& block : blocks) FillBalances(mdp, 1, row_of, node_of[block.state], block);
  if (one_node) return;
  for (Block& block : AddBlocks(mdp, passing)) FillTransit(mdp, node_of, block);
}

std::span<FlowProblem::Block> FlowProblem::AddBlocks(const FiniteMdp& mdp,
                                                     const std::vector<bool>& pairs) {
  const size_t before = blocks.size();
  for (int state = 0; state < mdp.states(); ++state) {
    Block block{.state = state, .first = variables};
    for (int action = 0; action < mdp.actions(); ++action) {
      if (pairs[mdp.Pair(state, action)]) block.actions.push_back(action);
    }
    if (block.actions.empty()) continue;
    variables += block.size();
    blocks.push_back(std::move(block));
  }
  return std::span(blocks).subspan(before);
}

int FlowProblem::AddRow(double value) {
  b.push_back(value);
  return static_cast<int>(b.size()) - 1;
}

Vector FlowProblem::Times(const Vector& x) const {
  Vector product(b.size());
  for (const Block& block : blocks) {
    for (int i = 0; i < block.size(); ++i) {
      for (size_t k = 0; k < block.rows.size(); ++k) {
        product[block.rows[k]] += block.columns[i][k] * x[block.first + i];
      }
    }
  }
  return product;
}

Vector FlowProblem::TransposeTimes(const Vector& y) const {
  Vector product(variables);
  for (const Block& block : blocks) {
    for (int i = 0; i < block.size(); ++i) {
      for (size_t k = 0; k < block.rows.size(); ++k) {
        product[block.first + i] += block.columns[i][k] * y[block.rows[k]];
      }
    }
  }
  return product;
}

}  // namespace roam::tabular
