#pragma once

#include <cstdint>
#include <vector>

namespace roam {

class Settings;

enum class OptimiserKind : uint8_t { kPpo, kTrpo };

struct CriticConfig {
  std::vector<int> hidden;
  double learning_rate = 0;
  int passes = 0;
  int batch_size = 0;  // 0 for as many mini-batches as the policy has.
};

// How a policy is improved on rewards, whether they come from a task or from entropy.
struct OptimiserConfig {
  OptimiserKind kind = OptimiserKind::kPpo;
  double discount = 0;
  double gae_lambda = 0;

  double learning_rate = 0;
  int schedule_epochs = 0;
  double clip = 0;
  int passes = 0;
  int minibatches = 0;
  double entropy_bonus = 0;

  double kl_threshold = 0;
  int max_backtracks = 0;
  int cg_iterations = 0;
  double damping = 0;

  CriticConfig critic;
};

// The defaults that depend on who reads the keys.
struct OptimiserDefaults {
  OptimiserKind kind;
  double discount;
  double gae_lambda;
  double learning_rate;
  double kl_threshold;
  int passes;
};

OptimiserConfig ReadOptimiser(Settings settings, const OptimiserDefaults& usual);

// A list of layer widths.
std::vector<int> ReadHidden(Settings settings, const std::vector<int>& usual);

}  // namespace roam
