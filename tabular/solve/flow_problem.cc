#include "tabular/solve/flow_problem.h"

#include <algorithm>
#include <map>

#include "tabular/chain/structure.h"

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

// `row_of` is -1 for a state without a balance, and so is `total_row` if there is none.
void FillColumns(const FiniteMdp& mdp, double gamma, const std::vector<int>& row_of, int total_row,
                 FlowProblem::Block& block) {
  std::map<int, Vector> entries;
  const auto add = [&](int row, int column, double value) {
    if (row >= 0) entries.try_emplace(row, block.size()).first->second[column] += value;
  };
  for (int i = 0; i < block.size(); ++i) {
    add(total_row, i, 1);
    add(row_of[block.state], i, 1 - gamma);
    for (const auto& [next, probability] : mdp.Successors(block.state, block.actions[i])) {
      if (next == block.state) continue;
      add(row_of[block.state], i, gamma * probability);
      add(row_of[next], i, -gamma * probability);
    }
  }
  block.columns.resize(block.size());
  for (const auto& [row, values] : entries) {
    block.rows.push_back(row);
    for (int i = 0; i < block.size(); ++i) block.columns[i].push_back(values[i]);
  }
}

}  // namespace

FlowProblem::FlowProblem(const FiniteMdp& mdp, std::optional<double> gamma) {
  std::vector<bool> allowed;
  std::vector<bool> redundant(mdp.states());
  if (gamma) {
    allowed = ReachablePairs(mdp);
  } else {
    const EndComponents ends = FindEndComponents(mdp);
    allowed = ends.allowed;
    redundant = RedundantBalances(mdp, ends);
    b.push_back(1);
  }
  const double discount = gamma.value_or(1);
  std::vector<int> row_of(mdp.states(), -1);
  for (int state = 0; state < mdp.states(); ++state) {
    Block block{.state = state, .first = variables};
    for (int action = 0; action < mdp.actions(); ++action) {
      if (allowed[mdp.Pair(state, action)]) block.actions.push_back(action);
    }
    if (block.actions.empty()) continue;
    variables += block.size();
    blocks.push_back(std::move(block));
    if (redundant[state]) continue;
    row_of[state] = static_cast<int>(b.size());
    b.push_back((1 - discount) * mdp.initial()[state]);
  }
  for (Block& block : blocks) FillColumns(mdp, discount, row_of, gamma ? -1 : 0, block);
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
