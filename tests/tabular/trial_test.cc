// Finite-trials convex RL, against references and against enumeration.

#include <algorithm>
#include <cmath>
#include <map>

#include "tabular/trial/exact.h"
#include "tabular/trial/markov_search.h"
#include "tabular/trial/sampled.h"
#include "tests/tabular/mdps.h"

namespace roam::tabular {
namespace {

struct Problem {
  explicit Problem(DescribedMdp given, int count = 1)
      : described(std::move(given)),
        trials(Must(Trials::Make(described.mdp, described.trial, count))) {}
  explicit Problem(const std::string& name, int count = 1) : Problem(Must(LoadMdp(name)), count) {}

  double Best() const { return trials.Reported(SolveExactly(graph).performance.value); }
  MarkovOptimum Markov() const { return SearchMarkovPolicies(graph).value_or(MarkovOptimum()); }

  DescribedMdp described;
  Trials trials;
  HistoryGraph graph = Must(HistoryGraph::Build(trials, {}));
};

TEST(Trials, MeetTheReferences) {
  struct Case {
    const char* mdp;
    double best;
    double markov;
    double first_action;  // Of the infinite-trials policy, in every state.
    double infinite;
    double ideal;  // The chance that it draws the best score.
  };
  for (const Case& expected :
       std::vector<Case>{{"explore", std::log(3), std::log(3), 0.5, 0.82840635, 0.0625},
                         {"explore-slip", 1.03519557, 1.02242873, 0.5, 0.82840635, 0.0625},
                         {"risk", 0.5312, 0.52544, 0, 0.4976, std::pow(0.6, 4)},
                         {"imitate", 0, 0, 1.0 / 3, 0.04380600, 0.23844604}}) {
    SCOPED_TRACE(expected.mdp);
    const Problem problem(expected.mdp);
    EXPECT_NEAR(problem.Best(), expected.best, kExact);
    const MarkovOptimum markov = problem.Markov();
    EXPECT_TRUE(markov.proven);
    EXPECT_NEAR(problem.trials.Reported(markov.performance.value), expected.markov, kExact);
    const Policy policy = Must(problem.trials.InfiniteTrialsPolicy({}));
    for (int state = 0; state < policy.states(); ++state) {
      EXPECT_NEAR(policy[state][0], expected.first_action, kExact);
    }
    const Performance infinite = EvaluateExactly(problem.graph, policy);
    EXPECT_NEAR(problem.trials.Reported(infinite.value), expected.infinite, kExact);
    EXPECT_NEAR(infinite.distribution.back().probability, expected.ideal, kExact);
  }
}

TEST(Trials, MeetTheReferencesInTheLimitAndForRisk) {
  for (const auto& [name, limit] : std::map<std::string, double>{
           {"explore", 1.087021}, {"imitate", 0.006774}, {"risk", 0.68}}) {
    const Problem problem(name);
    const Trials& trials = problem.trials;
    EXPECT_NEAR(trials.Reported(trials.Limit(Must(trials.InfiniteTrialsPolicy({})))), limit,
                kExact);
  }
  const Problem risk("risk");
  EXPECT_NEAR(SolveExactly(risk.graph).threshold.value_or(0), 0.64, kExact);
  EXPECT_NEAR(EvaluateExactly(risk.graph, {2, {1, 0, 1, 0, 1, 0}}).value, 0.52, kExact);
}

TEST(Trials, TheGapShrinksAsTheyGrowInNumber) {
  double before = 1;
  for (const int count : {1, 2, 4, 8}) {
    const Problem problem("explore-slip", count);
    const Policy infinite = Must(problem.trials.InfiniteTrialsPolicy({}));
    const double gap = problem.Best() - EvaluateExactly(problem.graph, infinite).value;
    EXPECT_GT(gap, 0);
    EXPECT_LT(gap, 0.7 * before);
    before = gap;
  }
}

// Tries every deterministic policy on every path, and shares no code with the methods under test.
class Enumeration {
 public:
  using History = std::vector<int>;

  Enumeration(const DescribedMdp& described, int count, bool markov)
      : mdp_(described.mdp),
        task_(described.trial),
        total_(count * task_.length),
        markov_(markov) {}

  double Best() {
    double best = -1e9;
    for (uint64_t policy = 0; policy < uint64_t{1} << decisions_.size(); ++policy) {
      outcomes_.clear();
      Start({}, 1, policy);
      best = std::max(best, Value());
    }
    return best;
  }

 private:
  void Start(const History& history, double chance, uint64_t policy) {
    for (int state = 0; state < mdp_.states(); ++state) {
      if (mdp_.initial()[state] > 0) Go(history, state, chance * mdp_.initial()[state], policy);
    }
  }

  void Go(History history, int state, double chance, uint64_t policy) {
    history.push_back(state);
    const auto size = static_cast<int>(history.size());
    if (size == total_) {
      outcomes_.emplace_back(Score(history), chance);
    } else if (size % task_.length == 0) {
      Start(history, chance, policy);
    } else {
      const History seen = markov_ ? History{size, state} : history;
      const size_t bit = decisions_.try_emplace(seen, decisions_.size()).first->second;
      for (const auto& [next, share] :
           mdp_.Successors(state, static_cast<int>(policy >> bit & 1))) {
        Go(history, next, chance * share, policy);
      }
    }
  }

  double Score(const History& history) const {
    double score = 0;
    for (int state = 0; state < mdp_.states(); ++state) {
      const double share = static_cast<double>(std::ranges::count(history, state)) / total_;
      if (share == 0) continue;
      if (task_.goal == TrialGoal::kEntropy) score -= share * std::log(share);
      if (task_.goal == TrialGoal::kKl) score -= share * std::log(share / task_.target[state]);
      if (task_.goal == TrialGoal::kCvar) score += share * task_.rewards[state];
    }
    return score;
  }

  double Value() {
    const double alpha = task_.goal == TrialGoal::kCvar ? task_.alpha : 1;
    std::ranges::sort(outcomes_);
    double left = alpha;
    double sum = 0;
    for (const auto& [score, chance] : outcomes_) {
      sum += score * std::min(left, chance);
      left -= std::min(left, chance);
    }
    return sum / alpha;
  }

  const FiniteMdp& mdp_;
  const TrialTask& task_;
  int total_;
  bool markov_;
  std::map<History, size_t> decisions_;  // The bit of a policy that holds each action.
  std::vector<std::pair<double, double>> outcomes_;
};

TEST(Trials, DynamicProgrammingEqualsEnumeration) {
  Rng rng(4);
  for (int round = 0; round < 90; ++round) {
    SCOPED_TRACE(round);
    // Two states and three steps, three states and two, or two trials of one step.
    const int shape = round / 3 % 3;
    const int states = shape == 1 ? 3 : 2;
    const int count = shape == 2 ? 2 : 1;
    DescribedMdp described{.mdp = RandomMdp(states, 2, 4, rng),
                           .trial = {.goal = static_cast<TrialGoal>(round % 3),
                                     .length = 4 - shape,
                                     .target = RandomShares(states, rng),
                                     .rewards = RandomShares(states, rng),
                                     .alpha = rng.Uniform(0.05, 1)}};
    if (round > 80 && shape == 2) Must(described.mdp.SetInitial(RandomShares(states, rng)));
    const Problem problem(described, count);
    EXPECT_NEAR(SolveExactly(problem.graph).performance.value,
                Enumeration(described, count, false).Best(), 1e-9);
    EXPECT_NEAR(problem.Markov().performance.value, Enumeration(described, count, true).Best(),
                1e-9);
  }
}

TEST(Trials, TheSizeEstimateIsAnUpperBound) {
  Rng rng(5);
  for (int round = 0; round < 60; ++round) {
    const Problem problem(
        {.mdp = RandomMdp(1 + Below(5, rng), 2, 3, rng), .trial = {.length = 1 + Below(7, rng)}},
        1 + round % 2);
    EXPECT_LE(problem.graph.nodes(), NodesAtMost(problem.trials));
  }
}

TEST(Trials, AMarkovSearchThatIsCutShortSaysSo) {
  const Problem problem("explore-slip");
  const MarkovOptimum greedy = SearchMarkovPolicies(problem.graph, 0).value_or(problem.Markov());
  EXPECT_FALSE(greedy.proven);
  EXPECT_LE(greedy.performance.value, problem.Markov().performance.value + 1e-12);
}

TEST(TreeSearch, ComesCloseToTheExactOptimum) {
  ThreadPool pool(2);
  for (const char* name : {"explore-slip", "risk", "imitate"}) {
    SCOPED_TRACE(name);
    const Problem problem(name);
    const Performance sampled = Must(
        SampleTreeSearch(problem.trials, {.episodes = 1000, .simulations = 200, .pool = &pool}));
    EXPECT_NEAR(problem.trials.Reported(sampled.value), problem.Best(), 0.015);
    const Policy infinite = Must(problem.trials.InfiniteTrialsPolicy({}));
    const Performance markov =
        Must(SamplePolicy(problem.trials, infinite, {.episodes = 20000, .pool = &pool}));
    EXPECT_NEAR(markov.value, EvaluateExactly(problem.graph, infinite).value,
                4 * markov.standard_error.value_or(0));
  }
}

}  // namespace
}  // namespace roam::tabular
