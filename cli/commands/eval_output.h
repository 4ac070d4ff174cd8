#pragma once

#include <map>
#include <optional>
#include <string>

#include "learner/run/noise_comparison.h"

namespace roam {

struct EvalResult {
  std::map<int, double> shares;  // By CMP, as the scores are.
  double alpha = 1;
  std::string policy_checksum;
  bool count_start = false;
  std::map<int, CmpScore> scores = {};
  std::optional<NoiseComparison> noise = std::nullopt;
  std::string task = {};  // These two, of a fine-tuned run.
  std::optional<ReturnScore> returns = std::nullopt;
};

void PrintJson(const EnvSpec& spec, const EvalResult& result);
void PrintTable(const EnvSpec& spec, const EvalResult& result);

}  // namespace roam
