#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace roam {

// `roam tabular ACTION MDP`. docs/tabular.md explains the options.
struct TabularCommand {
  enum class Action : uint8_t { kList, kSolve, kLearn, kTrial };

  struct Solve {
    std::string method = "dual";
    std::optional<double> gamma;
    std::optional<int> iterations;
    std::optional<double> tolerance;
    std::string mixing = "auto";
    double mixing_threshold = 1e-3;
  };

  struct Learn {
    std::vector<std::string> methods = {"frobenius"};
    std::vector<std::string> baselines = {"maxent", "count-based", "random"};
    int64_t samples = 3000;
    int batch = 10;
    int horizon = 0;
    int runs = 20;
    std::optional<int> goal;
    int goal_steps = 100;
    int goal_attempts = 5;
  };

  struct Trial {
    std::string objective;
    std::optional<int> length;
    std::vector<std::string> target;
    std::vector<std::string> rewards;
    std::optional<double> alpha;
    std::vector<int> trials;
    std::string method = "exact";
    int64_t max_nodes = 10'000'000;
    int episodes = 100;
    int simulations = 1000;
    std::string policy;
  };

  Action action = Action::kList;
  std::string mdp;
  std::optional<int> start;
  std::optional<double> xi;
  std::optional<double> zeta;
  int64_t seed = 0;
  std::optional<int> threads;
  std::string out;
  bool json = false;
  Solve solve;
  Learn learn;
  Trial trial;
};

absl::Status Run(const TabularCommand& command, const std::stop_token& stop);

}  // namespace roam
