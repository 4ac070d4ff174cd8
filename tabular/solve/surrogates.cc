#include "tabular/solve/surrogates.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "tabular/linear/program.h"
#include "tabular/solve/policy_variables.h"

namespace roam::tabular {
namespace {

// Makes the first variables of `program` a doubly stochastic matrix, row by row.
absl::Status AddDenseTarget(int states, double zeta, Program& program) {
  if (states > kMaxDenseTargetStates) {
    return BadInput("frobenius, and infinity with zeta below 1, need a variable for every two ",
                    "states: expected at most ", kMaxDenseTargetStates, " states, got ", states,
                    "; column-sum and dual have no such limit");
  }
  for (int i = 0; i < states * states; ++i) program.AddVariable(0, zeta);
  for (int state = 0; state < states; ++state) {
    program.AddRow(1, 1);
    for (int next = 0; next < states; ++next) program.AddTerm(state * states + next, 1);
    program.AddRow(1, 1);
    for (int from = 0; from < states; ++from) program.AddTerm(from * states + state, 1);
  }
  return absl::OkStatus();
}

void AddSumAtMostOne(const std::vector<int>& variables, Program& program) {
  program.AddRow(-kUnbounded, 1);
  for (const int variable : variables) program.AddTerm(variable, 1);
}

double Overlap(std::span<const Successor> a, std::span<const Successor> b) {
  double sum = 0;
  auto other = b.begin();
  for (const auto& [state, probability] : a) {
    while (other != b.end() && other->state < state) ++other;
    if (other != b.end() && other->state == state) sum += probability * other->probability;
  }
  return sum;
}

}  // namespace

// Two rows that sum to one differ by twice what one has in excess, and P has an excess only where
// it is not zero. Without a cap, U is needed only there too: any matrix whose rows and columns sum
// to at most one can be filled up to a doubly stochastic one.
absl::StatusOr<SurrogateOptimum> SolveInfinity(const FiniteMdp& mdp,
                                               const SurrogateOptions& options) {
  const int states = mdp.states();
  const bool capped = options.zeta < 1;
  Program program;
  if (capped) ROAM_RETURN_IF_ERROR(AddDenseTarget(states, options.zeta, program));
  const PolicyVariables policy(mdp, options.xi, program);
  const int norm = program.AddVariable(0, kUnbounded, 1);
  std::vector<std::vector<int>> columns(states);
  for (int state = 0; state < states; ++state) {
    std::vector<int> targets;
    std::vector<int> excesses;
    for (const auto& [next, terms] : policy.Row(state)) {
      targets.push_back(capped ? state * states + next : program.AddVariable(0, kUnbounded));
      columns[next].push_back(targets.back());
      excesses.push_back(program.AddVariable(0, kUnbounded));
      program.AddRow(0, kUnbounded);
      program.AddTerm(targets.back(), 1);
      program.AddTerm(excesses.back(), 1);
      for (const auto& [variable, factor] : terms) program.AddTerm(variable, -factor);
    }
    program.AddRow(0, kUnbounded);
    program.AddTerm(norm, 1);
    for (const int excess : excesses) program.AddTerm(excess, -2);
    if (!capped) AddSumAtMostOne(targets, program);
  }
  for (const std::vector<int>& column : columns) {
    if (!capped && !column.empty()) AddSumAtMostOne(column, program);
  }
  ROAM_ASSIGN_OR_RETURN(const Vector solution, SolveLinearProgram(program, options.stop));
  return SurrogateOptimum{.objective = std::max(0.0, solution[norm]),
                          .policy = policy.Read(solution)};
}

absl::StatusOr<SurrogateOptimum> SolveFrobenius(const FiniteMdp& mdp,
                                                const SurrogateOptions& options) {
  const int states = mdp.states();
  Program program;
  ROAM_RETURN_IF_ERROR(AddDenseTarget(states, options.zeta, program));
  for (int i = 0; i < states * states; ++i) program.q.push_back({i, i, 1});
  const PolicyVariables policy(mdp, options.xi, program);
  for (int state = 0; state < states; ++state) {
    for (const auto& choice : policy.choices(state)) {
      for (const auto& [next, probability] : choice.successors) {
        program.q.push_back({state * states + next, choice.variable, -probability});
      }
      for (const auto& other : policy.choices(state)) {
        if (other.variable > choice.variable) break;
        program.q.push_back(
            {other.variable, choice.variable, Overlap(other.successors, choice.successors)});
      }
    }
  }
  ROAM_ASSIGN_OR_RETURN(Vector solution,
                        SolveQuadraticProgram(program, options.tolerance, options.stop));
  Policy best = policy.Read(solution);
  const FiniteMdp chain = Induce(mdp, best);
  solution.resize(int64_t{states} * states);
  for (int state = 0; state < states; ++state) {
    for (const auto& [next, share] : chain.Successors(state)) {
      solution[state * states + next] -= share;
    }
  }
  return SurrogateOptimum{.objective = std::sqrt(Dot(solution, solution)),
                          .policy = std::move(best)};
}

absl::StatusOr<SurrogateOptimum> SolveColumnSum(const FiniteMdp& mdp,
                                                const SurrogateOptions& options) {
  Program program;
  const PolicyVariables policy(mdp, options.xi, program);
  std::vector<std::vector<PolicyVariables::Term>> columns(mdp.states());
  for (int state = 0; state < mdp.states(); ++state) {
    for (const auto& choice : policy.choices(state)) {
      for (const auto& [next, probability] : choice.successors) {
        columns[next].push_back({choice.variable, probability});
      }
    }
  }
  for (const auto& column : columns) {
    program.AddRow(1, 1);
    for (const auto& [variable, factor] : column) program.AddTerm(variable, factor);
    for (const double sign : {-1, 1}) program.AddTerm(program.AddVariable(0, kUnbounded, 1), sign);
  }
  ROAM_ASSIGN_OR_RETURN(const Vector solution, SolveLinearProgram(program, options.stop));

  SurrogateOptimum optimum{.policy = policy.Read(solution)};
  const FiniteMdp chain = Induce(mdp, optimum.policy);
  Vector sums(mdp.states());
  for (int state = 0; state < mdp.states(); ++state) {
    for (const auto& [next, probability] : chain.Successors(state)) sums[next] += probability;
  }
  for (const double sum : sums) optimum.objective += std::abs(1 - sum);
  return optimum;
}

}  // namespace roam::tabular
