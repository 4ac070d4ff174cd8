#include "tabular/solve/dual.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "tabular/chain/distribution.h"
#include "tabular/solve/flow_policy.h"

namespace roam::tabular {
namespace {

// The barrier leaves this much on what the optimum does not use.
constexpr double kNoiseShare = 1e-7;
// The search solves programs until they have had this many transitions in all.
constexpr int64_t kSearchTransitions = 1'000'000;
constexpr int64_t kFewestPrograms = 8;
constexpr int64_t kMostPrograms = 200;

double SplitShare(const Traffic& traffic) { return std::min(traffic.staying, traffic.leaving); }

// Rounds the barrier's traces to zero, unless they matter: they may be all that joins the chain.
// Returns the policy's distribution.
absl::StatusOr<Vector> Clean(const FiniteMdp& mdp, std::optional<double> gamma, Policy& policy) {
  Policy clean = policy.Without(kNoiseShare);
  ROAM_ASSIGN_OR_RETURN(Vector before, StateDistribution(mdp, policy, gamma));
  ROAM_ASSIGN_OR_RETURN(const Vector after, StateDistribution(mdp, clean, gamma));
  double shift = 0;
  for (size_t i = 0; i < before.size(); ++i) shift += std::abs(after[i] - before[i]);
  if (shift < kNoiseShare) policy = std::move(clean);
  return before;
}

double ValueOf(const FlowObjective& objective, const Vector& distribution, const Policy& policy) {
  return objective.entropy_weight * Entropy(distribution) + Dot(objective.rewards, distribution) +
         objective.tie_weight * Entropy(PairDistribution(distribution, policy));
}

// One program's optimum, and the policy that it suggests.
struct Candidate {
  FlowSolution flow;
  Vector distribution;
  std::vector<Traffic> traffic;
  Policy policy;
  double attained = 0;
};

// For an MDP that has the floor built in.
class DualSolver {
 public:
  DualSolver(const FiniteMdp& mdp, const DualOptions& options)
      : mdp_(mdp),
        options_(options),
        ends_(options.gamma ? EndComponents() : FindEndComponents(mdp)) {}

  absl::StatusOr<DualOptimum> Solve() {
    const Fates open(mdp_.states(), Fate::kEither);
    ROAM_ASSIGN_OR_RETURN(const Candidate relaxed, Try(open));
    const FlowSolution& flow = relaxed.flow;
    best_ = relaxed.policy;
    attained_ = relaxed.attained;
    ROAM_RETURN_IF_ERROR(Search(open, relaxed));
    const bool optimal = !MayImprove(flow.value);
    const double objective = optimal ? flow.value : attained_;
    return DualOptimum{.objective = objective,
                       .gap = std::abs(flow.bound - objective),
                       .iterations = flow.iterations,
                       .distribution = relaxed.distribution,
                       .policy = best_.WithFloor(options_.xi),
                       .optimal = optimal};
  }

 private:
  using Fates = std::vector<Fate>;

  struct Branch {
    Fates fates;
    double bound = 0;
  };

  bool MayImprove(double bound) const { return bound > attained_ + kAttained; }

  absl::StatusOr<Candidate> Try(const Fates& fates) const {
    const FlowProblem problem =
        options_.gamma ? FlowProblem(mdp_, *options_.gamma) : FlowProblem(mdp_, ends_, fates);
    Candidate found;
    ROAM_ASSIGN_OR_RETURN(found.flow, Maximise(problem, options_.objective, options_.stop));
    found.distribution = DistributionOf(mdp_, problem, found.flow);
    if (options_.gamma) {
      found.policy = PolicyOf(mdp_, problem, found.flow);
    } else {
      found.traffic = TrafficOf(ends_, problem, found.flow);
      ROAM_ASSIGN_OR_RETURN(found.policy,
                            LongRunPolicyOf(mdp_, ends_, problem, found.flow, options_.stop));
    }
    ROAM_ASSIGN_OR_RETURN(const Vector visited, Clean(mdp_, options_.gamma, found.policy));
    found.attained = ValueOf(options_.objective, visited, found.policy);
    return found;
  }

  // Settles the component whose runs are split the most. The likelier fate goes on top.
  static void PushBranches(const Fates& fates, const Candidate& parent,
                           std::vector<Branch>& stack) {
    const auto most = std::ranges::max_element(parent.traffic, {}, SplitShare);
    if (most == parent.traffic.end() || SplitShare(*most) == 0) return;
    for (const bool leaves : {!most->MostlyLeaves(), most->MostlyLeaves()}) {
      stack.push_back({.fates = fates, .bound = parent.flow.value});
      stack.back().fates[most - parent.traffic.begin()] = leaves ? Fate::kLeave : Fate::kStay;
    }
  }

  absl::Status Search(const Fates& open, const Candidate& relaxed) {
    std::vector<Branch> stack;
    PushBranches(open, relaxed, stack);
    // With many split components the search is cut short, so it starts with the two plain answers.
    for (const Fate fate : {Fate::kStay, Fate::kLeave}) {
      Fates plain = open;
      for (size_t i = 0; i < relaxed.traffic.size(); ++i) {
        if (SplitShare(relaxed.traffic[i]) > 0) plain[i] = fate;
      }
      if (plain != open) stack.push_back({.fates = std::move(plain), .bound = relaxed.flow.value});
    }
    int64_t budget =
        std::clamp(kSearchTransitions / mdp_.transitions(), kFewestPrograms, kMostPrograms);
    while (!stack.empty() && budget > 0) {
      const Branch branch = std::move(stack.back());
      stack.pop_back();
      if (!MayImprove(branch.bound)) continue;
      --budget;
      const absl::StatusOr<Candidate> found = Try(branch.fates);
      // A program that stalls costs only its candidate.
      if (absl::IsInternal(found.status())) continue;
      ROAM_RETURN_IF_ERROR(found.status());
      if (found->attained > attained_) {
        best_ = found->policy;
        attained_ = found->attained;
      }
      PushBranches(branch.fates, *found, stack);
    }
    return absl::OkStatus();
  }

  const FiniteMdp& mdp_;
  const DualOptions& options_;
  EndComponents ends_;
  Policy best_;
  double attained_ = 0;
};

}  // namespace

absl::StatusOr<DualOptimum> SolveDual(const FiniteMdp& mdp, const DualOptions& options) {
  return DualSolver(WithFloor(mdp, options.xi), options).Solve();
}

}  // namespace roam::tabular
