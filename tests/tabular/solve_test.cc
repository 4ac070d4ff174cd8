// The programs of chapters 6 and 7. Their optimal policies are not unique, so only objectives and
// the dual's distribution are compared with references.

#include "tabular/solve/solve.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "tabular/chain/distribution.h"
#include "tabular/solve/dual.h"
#include "tests/tabular/mdps.h"

namespace roam::tabular {
namespace {

using enum Method;

double Objective(const FiniteMdp& mdp, Method method, double xi = 0, double zeta = 1) {
  return Must(Solve(mdp, {.method = method, .xi = xi, .zeta = zeta})).objective;
}

double EntropyOf(const FiniteMdp& mdp, const Policy& policy, std::optional<double> gamma = {}) {
  return Entropy(Must(StateDistribution(mdp, policy, gamma)));
}

TEST(Surrogates, MeetTheReferencesWithPoliciesThatAttainThem) {
  struct Case {
    const char* mdp;
    double xi;
    double zeta;
    std::array<double, 3> objectives;  // In the order of Method.
  };
  // At xi = 0.5 only the uniform policy is left.
  for (const auto& [name, xi, zeta, objectives] :
       std::vector<Case>{{"single-chain", 0, 1, {0.16, 0.24913644, 1.6}},
                         {"single-chain", 0.1, 1, {0.288, 0.44844559, 2.88}},
                         {"single-chain", 0.1, 0.7, {0.48, 0.6067799, 2.88}},
                         {"single-chain", 0.1, 0.4, {1, 1.2551032, 2.88}},
                         {"single-chain", 0.1, 0.2, {1.4, 1.7504058, 2.88}},
                         {"single-chain", 0.5, 1, {0.8, 1.34164079, 8}},
                         {"double-chain", 0, 1, {0.5, 0.55220518, 4.8}},
                         {"double-chain", 0.1, 1, {0.5, 0.78784116, 7.04}},
                         {"double-chain", 0.1, 0.7, {0.5777778, 0.9310128, 7.04}},
                         {"double-chain", 0.5, 1, {8.0 / 9, 1.94365063, 16}}}) {
    const FiniteMdp mdp = Named(name);
    for (const Method method : {kInfinity, kFrobenius, kColumnSum}) {
      SCOPED_TRACE(absl::StrCat(name, " ", xi, " ", zeta, " ", static_cast<int>(method)));
      const Solution solution = Must(Solve(mdp, {.method = method, .xi = xi, .zeta = zeta}));
      const double expected = objectives[static_cast<int>(method)];
      EXPECT_NEAR(solution.objective, expected, kExact);
      EXPECT_NEAR(Objective(Induce(mdp, solution.policy), method, 0, zeta), expected, kExact);
      EXPECT_GE(std::ranges::min(solution.policy.probabilities), xi);
    }
  }
}

TEST(Surrogates, KnightQuest) {
  const FiniteMdp mdp = Named("knight-quest");
  EXPECT_NEAR(Objective(mdp, kColumnSum), 68.8, kExact);
  EXPECT_NEAR(Objective(mdp, kColumnSum, 0.01), 69.78048, kExact);
  EXPECT_NEAR(Objective(mdp, kColumnSum, 1.0 / 8), 142.4, kExact);
}

// The objective is nearly flat in the policy here, which stalls plain ADMM. The reference was
// bracketed to 3e-7 in NumPy, by a projection from above and the Frank-Wolfe gap from below.
TEST(Surrogates, FrobeniusSolvesKnightQuest) {
  const FiniteMdp mdp = Named("knight-quest");
  const Solution solution = Must(Solve(mdp, {.method = kFrobenius}));
  EXPECT_NEAR(solution.objective, 1.16768840, kExact);
}

// Every permutation is optimal too, and would never explore.
TEST(Surrogates, FourRoomsGetAPolicyThatExplores) {
  const FiniteMdp mdp = Named("four-rooms");
  for (const Method method : {kInfinity, kFrobenius, kColumnSum}) {
    for (const double zeta : {0.5, 1.0}) {
      const Solution solution = Must(Solve(mdp, {.method = method, .zeta = zeta}));
      EXPECT_NEAR(solution.objective, 0, kExact);
      EXPECT_NEAR(EntropyOf(mdp, solution.policy), std::log(104), kExact);
    }
  }
}

TEST(Surrogates, TheThesisBoundsFailOnASlowChain) {
  const FiniteMdp chain = Chain({{0.99, 0.01}, {0.09, 0.91}});
  EXPECT_NEAR(EntropyOf(chain, Policy::Uniform(chain)), 0.325083, kExact);
  EXPECT_NEAR(std::log(2) - 2 * std::pow(Objective(chain, kInfinity), 2), 0.680347, kExact);
  EXPECT_NEAR(std::log(2) - 4 * std::pow(Objective(chain, kFrobenius), 2), 0.667547, kExact);
  EXPECT_NEAR(std::log(2) - 2 * std::pow(Objective(chain, kColumnSum), 2), 0.641947, kExact);
}

TEST(Surrogates, KeepTheInequalitiesThatDoHold) {
  Rng rng(2);
  for (int round = 0; round < 40; ++round) {
    const FiniteMdp mdp = RandomMdp(2 + Below(7, rng), 1 + Below(3, rng), 4, rng);
    const double infinity = Objective(mdp, kInfinity);
    EXPECT_LE(infinity, Objective(mdp, kColumnSum) + kExact);
    // Corollary 7.3.4.
    EXPECT_LE(infinity, std::sqrt(mdp.states()) * Objective(mdp, kFrobenius) + kExact);
    // The sparse form of the program against the dense one.
    EXPECT_NEAR(infinity, Objective(mdp, kInfinity, 0, 1 - 1e-9), kExact);
  }
}

TEST(Dual, MeetsTheReferences) {
  struct Case {
    const char* mdp;
    double xi;
    double entropy;
    std::optional<double> least;
  };
  for (const auto& [name, xi, entropy, least] :
       std::vector<Case>{{"single-chain", 0, 2.27008230, 0.063012},
                         {"single-chain", 0.1, 2.19391882, 0.039276},
                         {"single-chain", 0.5, 1.383587, 1.0 / 512},
                         {"double-chain", 0, 2.87539662, 0.031690},
                         {"double-chain", 0.1, 2.79088589, 0.020175},
                         {"four-rooms", 0, std::log(104), 1.0 / 104},
                         {"knight-quest", 0, 5.845979, {}},
                         {"knight-quest", 0.01, 5.837615, {}}}) {
    SCOPED_TRACE(absl::StrCat(name, " ", xi));
    const FiniteMdp mdp = Named(name);
    const DualOptimum dual = Must(SolveDual(mdp, {.xi = xi}));
    EXPECT_NEAR(dual.objective, entropy, kExact);
    EXPECT_LT(dual.gap, 1e-9);
    EXPECT_GE(std::ranges::min(dual.policy.probabilities), xi);
    EXPECT_NEAR(EntropyOf(mdp, dual.policy), entropy, kExact);
    EXPECT_THAT(Must(StateDistribution(mdp, dual.policy)),
                Pointwise(DoubleNear(kExact), dual.distribution));
    if (!least) continue;
    EXPECT_NEAR(std::ranges::min(dual.distribution), *least, kExact);
  }
}

TEST(Dual, NoPolicyHasMoreEntropy) {
  Rng rng(3);
  for (int round = 0; round < 150; ++round) {
    SCOPED_TRACE(round);
    const FiniteMdp mdp = RandomMdp(1 + Below(12, rng), 1 + Below(4, rng), 1 + round % 3, rng);
    const double xi = round % 5 < 3 ? 0 : rng.Uniform() / mdp.actions();
    const auto gamma = round % 2 == 0 ? std::nullopt : std::optional(rng.Uniform(0, 0.999));
    const DualOptimum dual = Must(SolveDual(mdp, {.xi = xi, .gamma = gamma}));
    EXPECT_NEAR(EntropyOf(mdp, dual.policy, gamma), dual.objective, kExact);
    EXPECT_NEAR(Entropy(dual.distribution), dual.objective + dual.gap, 1e-8);
    EXPECT_EQ(dual.gap < 1e-8, dual.optimal);
    EXPECT_TRUE(dual.optimal || (!gamma && xi == 0));

    std::vector<Policy> rivals = {
        Must(Solve(mdp, {.method = kColumnSum, .xi = xi})).policy,
        Must(Solve(mdp, {.method = kMaxEnt, .xi = xi, .gamma = gamma})).policy};
    for (int i = 0; i < 10; ++i) {
      Policy nearby = RandomPolicy(mdp, rng).WithFloor(xi);
      rivals.push_back(nearby);
      for (int pair = 0; pair < mdp.pairs(); ++pair) {
        double& share = nearby.probabilities[pair];
        share = std::lerp(dual.policy.probabilities[pair], share, 0.01);
      }
      rivals.push_back(nearby);
    }
    for (const Policy& rival : rivals)
      EXPECT_LE(EntropyOf(mdp, rival, gamma), dual.objective + dual.gap + 1e-8);
  }
}

// State 0 may wait, or fall into one of two pits. A mixture could spread over all three.
TEST(Solve, CallsAFigureThatItsPolicyDoesNotAttainABound) {
  std::vector<MdpEntry> entries = {{0, 0, 0, 1}, {0, 1, 1, 0.5}, {0, 1, 2, 0.5}};
  for (const int pit : {1, 2}) entries.insert(entries.end(), {{pit, 0, pit, 1}, {pit, 1, pit, 1}});
  const FiniteMdp mdp = Must(FiniteMdp::Make(3, 2, entries));
  for (const Method method : {kDual, kMaxEnt}) {
    const Solution solution = Must(Solve(mdp, {.method = method}));
    EXPECT_NEAR(solution.objective, std::log(2), kExact);
    EXPECT_NEAR(EntropyOf(mdp, solution.policy), std::log(2), kExact);
    EXPECT_NEAR(solution.upper_bound.value_or(0), std::log(3), 2e-4);
    EXPECT_FALSE(solution.optimal);
  }
}

// The start leads to a pit or to a ring of three states. State 5 is out of reach.
TEST(Dual, SharesTheRunsAmongTheEndingsThatTheStartCanReach) {
  std::vector<MdpEntry> entries = {{0, 0, 1, 1}, {0, 1, 2, 1}};
  for (const auto& [state, next] : {std::pair(1, 1), {2, 3}, {3, 4}, {4, 2}, {5, 5}}) {
    entries.insert(entries.end(), {{state, 0, next, 1}, {state, 1, next, 1}});
  }
  const DualOptimum dual = Must(SolveDual(Must(FiniteMdp::Make(6, 2, entries)), {}));
  EXPECT_TRUE(dual.optimal);
  EXPECT_NEAR(dual.objective, std::log(4), kExact);
  EXPECT_NEAR(dual.policy[0][0], 0.25, kExact);
}

// A corridor of three states, each with a door to two pits.
TEST(Dual, CrossesAnEndComponentToLeaveByEachOfItsDoors) {
  std::vector<MdpEntry> entries;
  for (int state = 0; state < 3; ++state) {
    entries.insert(entries.end(), {{state, 0, std::max(state - 1, 0), 1},
                                   {state, 1, std::min(state + 1, 2), 1},
                                   {state, 2, state, 0.9},
                                   {state, 2, 3 + 2 * state, 0.05},
                                   {state, 2, 4 + 2 * state, 0.05}});
  }
  for (int pair = 9; pair < 27; ++pair) entries.push_back({pair / 3, pair % 3, pair / 3, 1});
  const FiniteMdp mdp = Must(FiniteMdp::Make(9, 3, entries));
  const DualOptimum dual = Must(SolveDual(mdp, {}));
  EXPECT_NEAR(EntropyOf(mdp, dual.policy), std::log(6), kExact);
  EXPECT_NEAR(dual.objective + dual.gap, std::log(9), kExact);
}

// MaxEnt's mixture comes from planning alone, so it is a second opinion on the bound.
TEST(Dual, AttainsWhatItReportsOnMdpsWithPits) {
  Rng rng(4);
  int bounds = 0;
  for (int round = 0; round < 100; ++round) {
    SCOPED_TRACE(round);
    const int states = 4 + Below(12, rng);
    const int first_pit = states - 1 - Below(3, rng);
    const FiniteMdp random = RandomMdp(states, 3, 1 + round % 3, rng);
    std::vector<MdpEntry> entries;
    for (int pair = 0; pair < random.pairs(); ++pair) {
      for (const auto& [next, share] : random.Successors(pair / 3, pair % 3)) {
        entries.push_back({pair / 3, pair % 3, pair / 3 < first_pit ? next : pair / 3, share});
      }
    }
    const FiniteMdp mdp = Must(FiniteMdp::Make(states, 3, entries));
    const DualOptimum dual = Must(SolveDual(mdp, {}));
    EXPECT_NEAR(EntropyOf(mdp, dual.policy), dual.objective, kExact);
    EXPECT_GE(dual.objective, EntropyOf(mdp, RandomPolicy(mdp, rng)) - kExact);
    const MaxEntOptimum mixed = Must(SolveMaxEnt(mdp, {}));
    EXPECT_NEAR(dual.objective + dual.gap, mixed.entropy, mixed.gap + 1e-5);
    bounds += dual.optimal ? 0 : 1;
  }
  EXPECT_GT(bounds, 10);
}

// Every state far along has a mass that double precision cannot tell from zero.
TEST(Dual, CopesWithVanishingMassesAndADenseRow) {
  constexpr int kStates = 1000;
  for (const bool scatters : {false, true}) {
    std::vector<MdpEntry> entries;
    for (int state = 0; state < kStates; ++state) {
      entries.push_back({state, 0, std::min(state + 1, kStates - 1), 0.9});
      entries.push_back({state, 0, 0, 0.1});
      const int targets = scatters && state == 5 ? kStates : 1;
      for (int next = 0; next < targets; ++next) entries.push_back({state, 1, next, 1.0 / targets});
    }
    const FiniteMdp mdp = Must(FiniteMdp::Make(kStates, 2, entries));
    for (const std::optional<double> gamma : {std::optional<double>(), std::optional(0.5)}) {
      const DualOptimum dual = Must(SolveDual(mdp, {.gamma = gamma}));
      EXPECT_LT(dual.gap, 1e-8);
      EXPECT_NEAR(EntropyOf(mdp, dual.policy, gamma), dual.objective, kExact);
    }
  }
}

TEST(MaxEnt, ReachesTheDualWithAMixtureAndOneEquivalentPolicy) {
  for (const char* name : {"single-chain", "double-chain", "explore"}) {
    for (const std::optional<double> gamma : {std::optional<double>(), std::optional(0.9)}) {
      for (const double xi : {0.0, 0.1}) {
        const FiniteMdp mdp = Named(name);
        const MaxEntOptimum found = Must(SolveMaxEnt(mdp, {.xi = xi, .gamma = gamma}));
        const double best = Must(SolveDual(mdp, {.xi = xi, .gamma = gamma})).objective;
        EXPECT_LE(found.gap, MaxEntOptions().tolerance);
        EXPECT_NEAR(found.entropy, best, found.gap + 1e-9);
        Vector mixed(mdp.states());
        for (const Member& member : found.mixture) {
          const Vector own = Must(StateDistribution(mdp, member.policy, gamma));
          for (int s = 0; s < mdp.states(); ++s) mixed[s] += member.weight * own[s];
        }
        EXPECT_THAT(Must(StateDistribution(mdp, found.policy, gamma)),
                    Pointwise(DoubleNear(1e-9), mixed));
      }
    }
  }
}

TEST(Solve, StopsWhenAsked) {
  std::stop_source source;
  source.request_stop();
  for (const Method method : {kInfinity, kFrobenius, kColumnSum, kDual, kMaxEnt}) {
    EXPECT_TRUE(Fails(Solve(Named("single-chain"), {.method = method, .stop = source.get_token()}),
                      absl::StatusCode::kCancelled, "interrupted"));
  }
}

}  // namespace
}  // namespace roam::tabular
