#include "tabular/solve/solve.h"

#include <cmath>
#include <iostream>

#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"
#include "cli/tabular/actions.h"
#include "core/base/output.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/text.h"
#include "tabular/chain/distribution.h"
#include "tabular/chain/mixing.h"
#include "tabular/chain/structure.h"

namespace roam::tabular {
namespace {

constexpr int kUsualMixingStates = 500;
constexpr int kMostStatesPrinted = 50;
constexpr double kNearlyReducibleGap = 1e-7;

absl::StatusOr<SolveOptions> ReadOptions(const TabularCommand& command) {
  const TabularCommand::Solve& flags = command.solve;
  ROAM_ASSIGN_OR_RETURN(const int method, Pick("--method", flags.method, MethodNames()));
  SolveOptions options{.method = static_cast<Method>(method),
                       .xi = command.xi.value_or(0),
                       .zeta = command.zeta.value_or(1),
                       .gamma = flags.gamma};
  if ((flags.iterations || flags.tolerance) && options.method != Method::kMaxEnt) {
    return BadInput("--iterations and --tolerance are for --method maxent");
  }
  options.iterations = flags.iterations.value_or(options.iterations);
  options.maxent_tolerance = flags.tolerance.value_or(options.maxent_tolerance);
  return options;
}

absl::StatusOr<bool> WantsMixing(const TabularCommand::Solve& flags, int states) {
  ROAM_RETURN_IF_ERROR(Pick("--mixing", flags.mixing, {"auto", "always", "never"}).status());
  if (const bool valid = flags.mixing_threshold > 0 && flags.mixing_threshold < 1; !valid) {
    return BadInput("--mixing-threshold is ", flags.mixing_threshold, "; expected between 0 and 1");
  }
  if (flags.mixing == "always" && states > kMaxMixingStates) {
    return BadInput("--mixing always: expected at most ", kMaxMixingStates, " states, got ",
                    states);
  }
  return flags.mixing == "always" || (flags.mixing == "auto" && states <= kUsualMixingStates);
}

// Adds what depends on the chain alone, and warns of what is wrong with it.
absl::Status DescribeChain(const FiniteMdp& chain, std::optional<double> mixing_threshold,
                           Json& report) {
  const std::vector<std::vector<int>> classes = ClosedClasses(chain);
  int64_t transient = chain.states();
  for (const std::vector<int>& members : classes) transient -= std::ssize(members);
  const bool reducible = classes.size() > 1 || transient > 0;
  report["reducible"] = reducible;
  report["period"] = classes.size() == 1 ? Json(Period(chain, classes[0][0])) : Json();
  report["spectral_gap"] = report["mixing_time"] = nullptr;
  if (reducible) {
    Warn("the policy's chain is reducible: it has ", Counted(std::ssize(classes), "closed set"),
         " of states and ", Counted(transient, "transient state"),
         ". The distribution is the one from the start. Where the MDP allows it, --xi above 0 ",
         "joins the states");
  }
  if (!mixing_threshold) return absl::OkStatus();
  ROAM_ASSIGN_OR_RETURN(const Mixing mixing, MeasureMixing(chain, *mixing_threshold));
  report["spectral_gap"] = mixing.spectral_gap;
  if (mixing.time) report["mixing_time"] = *mixing.time;
  if (!reducible && report["period"] == 1 && mixing.spectral_gap < kNearlyReducibleGap) {
    Warn("the policy's chain is nearly reducible or periodic, and hardly mixes; try --xi above 0");
  }
  return absl::OkStatus();
}

Json Describe(const FiniteMdp& mdp, const SolveOptions& options, const Solution& solution,
              const Vector& distribution) {
  const double entropy = Entropy(distribution);
  const int least = LeastVisited(distribution);
  Json report = {{"method", MethodNames()[static_cast<int>(options.method)]},
                 {"states", mdp.states()},
                 {"actions", mdp.actions()},
                 {"xi", options.xi},
                 {"zeta", options.zeta},
                 {"gamma", options.gamma ? Json(*options.gamma) : Json()},
                 {"objective", solution.objective},
                 {"optimal", solution.optimal},
                 {"entropy", entropy},
                 {"normalised_entropy", mdp.states() > 1 ? entropy / std::log(mdp.states()) : 1},
                 {"state_action_entropy", Entropy(PairDistribution(distribution, solution.policy))},
                 {"least_visited_state", least},
                 {"min_probability", distribution[least]}};
  const char* gap = options.method == Method::kDual ? "duality_gap" : "frank_wolfe_gap";
  if (solution.upper_bound) report["upper_bound"] = *solution.upper_bound;
  if (solution.gap) report[gap] = *solution.gap;
  if (solution.iterations) report["iterations"] = *solution.iterations;
  return report;
}

void PrintSolution(const Json& report, const Solution& solution, const Vector& distribution,
                   bool measured_mixing) {
  const auto number = [&](const char* key, int digits) {
    return absl::StrFormat("%.*g", digits, report[key].get<double>());
  };
  std::vector<TextRow> rows = {
      {"objective", number("objective", 9)},
      {"state entropy", absl::StrCat(number("entropy", 9), " nats, ",
                                     number("normalised_entropy", 4), " of the uniform's")},
      {"state-action entropy", number("state_action_entropy", 9) + " nats"},
      {"least-visited state", absl::StrCat(number("least_visited_state", 9), ", with probability ",
                                           number("min_probability", 4))},
      {"spectral gap", measured_mixing ? number("spectral_gap", 4) : "not computed; see --mixing"}};
  if (!solution.optimal) {
    rows.insert(rows.begin() + 1,
                {"upper bound", number("upper_bound", 9) + ", which this policy does not attain"});
  }
  if (measured_mixing) {
    rows.push_back({"mixing time", report["mixing_time"].is_null()
                                       ? "never, or over 2^32 steps"
                                       : Counted(report["mixing_time"].get<int64_t>(), "step")});
  }
  if (report.contains("duality_gap")) rows.push_back({"duality gap", number("duality_gap", 2)});
  if (!solution.mixture.empty()) {
    rows.push_back({"Frank-Wolfe gap", number("frank_wolfe_gap", 2)});
    rows.push_back({"mixture", Counted(std::ssize(solution.mixture), "member")});
  }
  std::cout << FormatColumns(rows) << '\n';

  const Policy& policy = solution.policy;
  rows = {{"state", "probability"}};
  for (int action = 0; action < policy.actions; ++action) {
    rows[0].push_back(absl::StrCat("action ", action));
  }
  for (int state = 0; state < std::min(policy.states(), kMostStatesPrinted); ++state) {
    TextRow& row = rows.emplace_back();
    row = {absl::StrCat(state), absl::StrFormat("%.4g", distribution[state])};
    for (const double share : policy[state]) row.push_back(absl::StrFormat("%.4f", share));
  }
  std::cout << FormatColumns(rows);
  if (const int more = policy.states() - kMostStatesPrinted; more > 0) {
    std::cout << "and " << Counted(more, "more state") << "; --json prints all\n";
  }
}

}  // namespace

absl::Status RunSolve(const TabularCommand& command, const FiniteMdp& mdp,
                      const std::stop_token& stop) {
  ROAM_ASSIGN_OR_RETURN(SolveOptions options, ReadOptions(command));
  options.stop = stop;
  ROAM_ASSIGN_OR_RETURN(const bool mixing, WantsMixing(command.solve, mdp.states()));
  ROAM_ASSIGN_OR_RETURN(const Solution solution, Solve(mdp, options));
  if (options.zeta < 1 && options.method != Method::kInfinity &&
      options.method != Method::kFrobenius) {
    Warn("--zeta plays no part in ", command.solve.method);
  }
  if (options.method == Method::kMaxEnt && solution.gap > options.maxent_tolerance) {
    Warn("MaxEnt has not converged; raise --iterations, or use --method dual");
  } else if (!solution.optimal) {
    Warn("this policy may not be the best: the upper bound is that of a mixture of policies, ",
         "whose runs end in different parts of the MDP. With --gamma, one policy is optimal");
  }
  ROAM_ASSIGN_OR_RETURN(const Vector distribution,
                        StateDistribution(mdp, solution.policy, options.gamma));
  Json report = Describe(mdp, options, solution, distribution);
  ROAM_RETURN_IF_ERROR(
      DescribeChain(Induce(mdp, solution.policy),
                    mixing ? std::optional(command.solve.mixing_threshold) : std::nullopt, report));
  if (!command.json) {
    PrintSolution(report, solution, distribution, mixing);
    return absl::OkStatus();
  }
  report["distribution"] = distribution;
  report["policy"] = ToJson(solution.policy);
  for (const Member& member : solution.mixture) {
    report["mixture"].push_back({{"weight", member.weight}, {"policy", ToJson(member.policy)}});
  }
  std::cout << report << '\n';
  return absl::OkStatus();
}

}  // namespace roam::tabular
