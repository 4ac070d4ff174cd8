#include "tabular/solve/flow_policy.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <span>
#include <utility>

#include "core/base/status.h"
#include "tabular/linear/program.h"

namespace roam::tabular {
namespace {

// The barrier leaves this much on what the optimum does not use.
constexpr double kNoiseMass = 1e-12;
constexpr double kNoiseAdvantage = 1e-7;

double SumOver(const FlowProblem::Block& block, const Vector& x) {
  const auto own = x.begin() + block.first;
  return std::accumulate(own, own + block.size(), 0.0);
}

// By pair, in proportion to the policy within the blocks of the distribution.
Vector RecurrentWeights(const FiniteMdp& mdp, const FlowProblem& problem,
                        const FlowSolution& flow) {
  Vector weights(mdp.pairs());
  for (const FlowProblem::Block& block : problem.blocks) {
    if (block.transit()) continue;
    const auto advantages = std::span(flow.advantages).subspan(block.first, block.size());
    const bool has_mass = SumOver(block, flow.x) > kNoiseMass;
    const double best = std::ranges::max(advantages);
    for (int i = 0; i < block.size(); ++i) {
      // Where there is no mass to tell by, the multipliers still know the best actions.
      const double greedy = advantages[i] >= best - kNoiseAdvantage ? 1 : 0;
      weights[mdp.Pair(block.state, block.actions[i])] =
          has_mass ? flow.x[block.first + i] : greedy;
    }
  }
  return weights;
}

// Given how often each way out of an end component is taken, adds how often the actions within the
// `crossed` ones are: the fewest steps that lead from where the runs enter to where they leave.
absl::Status AddCrossings(const FiniteMdp& mdp, const EndComponents& ends,
                          const std::vector<bool>& crossed, const std::stop_token& stop,
                          Vector& uses) {
  Vector surplus = mdp.initial();
  Program program;
  std::vector<int> pairs;                        // By variable.
  std::map<int, std::map<int, double>> outflow;  // By state and variable.
  for (int pair = 0; pair < mdp.pairs(); ++pair) {
    const int state = pair / mdp.actions();
    const bool within = ends.allowed[pair] && crossed[ends.component[state]];
    for (const auto& [next, probability] : mdp.Successors(state, pair % mdp.actions())) {
      if (next == state) continue;
      surplus[state] -= probability * uses[pair];
      surplus[next] += probability * uses[pair];
      if (!within) continue;
      if (pairs.empty() || pairs.back() != pair) pairs.push_back(pair);
      const int variable = static_cast<int>(pairs.size()) - 1;
      outflow[state][variable] += probability;
      outflow[next][variable] -= probability;
    }
  }
  if (pairs.empty()) return absl::OkStatus();
  while (program.variables() < std::ssize(pairs)) program.AddVariable(0, kUnbounded, 1);
  std::set<int> seen;
  for (const auto& [state, terms] : outflow) {
    // The other balances of a component imply its first.
    if (seen.insert(ends.component[state]).second) continue;
    program.AddRow(surplus[state], surplus[state]);
    for (const auto& [variable, factor] : terms) program.AddTerm(variable, factor);
  }
  ROAM_ASSIGN_OR_RETURN(const Vector steps, SolveLinearProgram(program, stop));
  for (size_t i = 0; i < pairs.size(); ++i) uses[pairs[i]] = std::max(0.0, steps[i]);
  return absl::OkStatus();
}

}  // namespace

Vector DistributionOf(const FiniteMdp& mdp, const FlowProblem& problem, const FlowSolution& flow) {
  Vector distribution(mdp.states());
  for (const FlowProblem::Block& block : problem.blocks) {
    if (!block.transit()) distribution[block.state] = SumOver(block, flow.x);
  }
  return distribution;
}

Policy PolicyOf(const FiniteMdp& mdp, const FlowProblem& problem, const FlowSolution& flow) {
  return Policy::Proportional(mdp.actions(), RecurrentWeights(mdp, problem, flow));
}

std::vector<Traffic> TrafficOf(const EndComponents& ends, const FlowProblem& problem,
                               const FlowSolution& flow) {
  std::vector<Traffic> traffic(ends.component.size());
  for (const FlowProblem::Block& block : problem.blocks) {
    Traffic& own = traffic[ends.component[block.state]];
    (block.transit() ? own.leaving : own.staying) += SumOver(block, flow.x);
  }
  return traffic;
}

absl::StatusOr<Policy> LongRunPolicyOf(const FiniteMdp& mdp, const EndComponents& ends,
                                       const FlowProblem& problem, const FlowSolution& flow,
                                       const std::stop_token& stop) {
  const std::vector<Traffic> traffic = TrafficOf(ends, problem, flow);
  std::vector<bool> crossed(traffic.size());
  Vector uses(mdp.pairs());
  for (const FlowProblem::Block& block : problem.blocks) {
    const int component = ends.component[block.state];
    const Traffic& own = traffic[component];
    if (!block.transit() || !own.MostlyLeaves()) continue;
    crossed[component] = true;
    for (int i = 0; i < block.size(); ++i) {
      uses[mdp.Pair(block.state, block.actions[i])] =
          flow.x[block.first + i] / block.exits[i] * (1 + own.staying / own.leaving);
    }
  }
  ROAM_RETURN_IF_ERROR(AddCrossings(mdp, ends, crossed, stop, uses));
  Vector weights = RecurrentWeights(mdp, problem, flow);
  for (int pair = 0; pair < mdp.pairs(); ++pair) {
    if (crossed[ends.component[pair / mdp.actions()]]) weights[pair] = uses[pair];
  }
  return Policy::Proportional(mdp.actions(), std::move(weights));
}

}  // namespace roam::tabular
